import numpy as np
from scipy.integrate import solve_ivp


def cheese_store_temperature(hours, T_outside, solar, store, setpoint=11.0):
    """Wall / air / product lumped model of a ripening room with a PI-controlled chiller."""
    def chiller(T_air, integral):
        demand = store["kp"] * (T_air - setpoint) + integral
        return store["q_max"] / (1 + np.exp(-4 * (demand / store["q_max"] - 0.5)))

    def rhs(t, y):
        T_wall, T_air, T_cheese, integral = y
        T_out = np.interp(t, hours, T_outside)
        sol_air = T_out + 0.02 * np.interp(t, hours, solar)
        q_wall = store["UA_in"] * (T_wall - T_air)
        q_cheese = store["UA_cheese"] * (T_cheese - T_air)
        q_ripening = 0.4 * 2.0 ** ((T_cheese - 10) / 10)  # kW, Q10 of 2
        return [(store["UA_out"] * (sol_air - T_wall) - q_wall) / store["C_wall"],
                (q_wall + q_cheese + 0.05 * (T_out - T_air) - chiller(T_air, integral)) / store["C_air"],
                (q_ripening - q_cheese) / store["C_cheese"],
                store["ki"] * (T_air - setpoint)]

    t_eval = np.linspace(hours[0], hours[-1], 4 * (len(hours) - 1) + 1)
    sol = solve_ivp(rhs, [hours[0], hours[-1]], [14.0, setpoint, 15.0, 0.0], t_eval=t_eval,
                    max_step=0.25, rtol=1e-5)
    load = chiller(sol.y[1], sol.y[3])
    return sol.t, sol.y[2], np.trapezoid(load, sol.t)


def inputs(rng):
    hours = np.arange(0, 24 * 7 + 1.0)
    T = 19 + 7 * np.sin(2 * np.pi * (hours - 9) / 24) + np.cumsum(rng.normal(0, 0.25, hours.size))
    solar = np.maximum(0, 750 * np.sin(2 * np.pi * (hours - 6) / 24)) * rng.uniform(0.5, 1, hours.size)
    store = dict(UA_out=0.15, UA_in=1.1, UA_cheese=0.9, C_wall=9.0, C_air=1.2, C_cheese=14.0, kp=1.5, ki=0.4, q_max=7.0)
    return hours, T, solar, store
