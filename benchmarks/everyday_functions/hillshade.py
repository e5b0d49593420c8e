import numpy as np


def hillshade(dem, cell, azimuth_deg, altitude_deg):
    """Shaded relief of an elevation model, and the share of land steeper than 30 degrees."""
    east = dem[:-2, 2:] + 2 * dem[1:-1, 2:] + dem[2:, 2:]
    west = dem[:-2, :-2] + 2 * dem[1:-1, :-2] + dem[2:, :-2]
    south = dem[2:, :-2] + 2 * dem[2:, 1:-1] + dem[2:, 2:]
    north = dem[:-2, :-2] + 2 * dem[:-2, 1:-1] + dem[:-2, 2:]
    dzdx = (east - west) / (8 * cell)
    dzdy = (south - north) / (8 * cell)
    slope = np.arctan(np.hypot(dzdx, dzdy))
    aspect = np.arctan2(dzdy, -dzdx)
    zenith = np.radians(90 - altitude_deg)
    azimuth = np.radians(450 - azimuth_deg)
    shade = np.cos(zenith) * np.cos(slope) + np.sin(zenith) * np.sin(slope) * np.cos(azimuth - aspect)
    shade = 255 * np.clip(shade, 0, 1)
    land = dem[1:-1, 1:-1] > 0
    shade[~land] = 0
    return shade, np.mean(slope[land] > np.radians(30))


def inputs(rng):
    y, x = np.mgrid[0:700, 0:700]
    dem = 200 + 350 * np.sin(x / 47) * np.cos(y / 61) + rng.normal(0, 2, x.shape)
    return dem, 10.0, 315.0, 45.0
