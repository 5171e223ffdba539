"""Textbook laws of other fields, with measured constants, wide scales and inputs of either sign."""

from benchmarks.equations.laws import Law

LAWS = [
    Law("Michaelis-Menten", "212.7*s/(0.064+s)", {"s": (0.01, 1.1)}),
    Law("inhibition", "v*s/(k*(1+i/j)+s)", dict.fromkeys("vskij", (0.5, 5))),
    Law("Hill", "97*p**2.8/(9160+p**2.8)", {"p": (2, 100)}),
    Law("logistic growth", "665/(1+71*exp(-0.54*t))", {"t": (0, 18)}),
    Law("Gompertz", "38*exp(-4.2*exp(-0.11*t))", {"t": (0, 50)}),
    Law("Arrhenius", "4.3e13*c*exp(-12400/T)", {"T": (280, 420), "c": (0.1, 2)}),
    Law("Antoine", "exp(18.3-3816/(T-46.1))", {"T": (280, 440)}),
    Law("Bateman", "1.7*d*(exp(-0.13*t)-exp(-1.1*t))", {"d": (50, 500), "t": (0.1, 24)}),
    Law("cooling", "a+(b-a)*exp(-0.07*t)", {"a": (-10, 25), "b": (50, 95), "t": (0, 60)}),
    Law("damped wave", "2.4*exp(-0.31*t)*cos(4.7*t)", {"t": (0, 10)}),
    Law("van der Waals", "8.314*T/(v-4.3e-5)-0.364/v**2", {"T": (310, 500), "v": (1e-4, 1e-3)}),
    Law("Lennard-Jones", "9.7e6/r**12-6230/r**6", {"r": (3.2, 8)}),
    Law("Nernst", "0.34-4.31e-5*T*log(a/b)", {"T": (273, 370), "a": (0.01, 2), "b": (0.01, 2)}),
    Law(
        "Hazen-Williams", "10.67*l*q**1.852/d**4.87", {"l": (9, 900), "q": (0.1, 2), "d": (0.2, 1)}
    ),
    Law(
        "Ergun",
        "150*m*v*(1-e)**2/(e**3*d**2)",
        {"m": (1, 9), "v": (1, 4), "e": (0.3, 0.6), "d": (1, 5)},
    ),
    Law("impedance", "sqrt(r**2+(w*l-1/(w*c))**2)", dict.fromkeys("rwlc", (0.4, 3))),
    Law("projectile", "v*t*sin(a)-4.905*t**2", {"v": (5, 50), "t": (0, 4), "a": (0.1, 1.5)}),
    Law("Lotka-Volterra", "1.1*x-0.023*x**2-0.4*x*y", {"x": (0, 40), "y": (0, 9)}),
    Law("van der Pol", "1.5*v*(1-x**2)-x", {"x": (-2, 2), "v": (-3, 3)}),
    Law("compound interest", "p*(1+r)**n", {"p": (100, 9000), "r": (0.01, 0.15), "n": (1, 30)}),
    Law("Shannon", "1.443*b*log(1+s/n)", {"b": (1e3, 1e6), "s": (1, 50), "n": (0.5, 9)}),
    Law("log-mean difference", "(a-b)/log(a/b)", {"a": (30, 90), "b": (3, 25)}),
    Law("Sutherland", "1.458e-6*T**1.5/(T+110.4)", {"T": (100, 1500)}),
    Law("normal density", "0.057*exp(-(x-172)**2/98)", {"x": (150, 195)}),
    Law("two compartments", "41*exp(-1.3*t)+12*exp(-0.14*t)", {"t": (0.05, 16)}),
    Law("Haldane", "0.93*s/(2.1+s+s**2/37)", {"s": (0.1, 90)}),
    Law("Weibull", "1-exp(-(t/83)**1.7)", {"t": (2, 220)}),
    Law("von Bertalanffy", "118*(1-exp(-0.21*(t+0.8)))", {"t": (0.5, 18)}),
    Law("Lorentzian", "3.1/((x-52.3)**2+7.3)", {"x": (35, 70)}),
    Law("Herschel-Bulkley", "14.2+3.1*g**0.62", {"g": (0.1, 100)}),
    Law("Carreau", "310*(1+0.18*g**2)**(-0.31)", {"g": (0.05, 40)}),
    Law("Morse", "4.7*(1-exp(-1.9*(r-0.74)))**2", {"r": (0.4, 3.5)}),
    Law("diode", "2.3e-9*(exp(6100*v/T)-1)", {"v": (-0.1, 0.4), "T": (260, 360)}),
    Law("CES", "(0.35*k**0.45+0.8*l**0.45)**2.2", {"k": (1, 90), "l": (1, 60)}),
    Law("wind chill", "13.12+0.6215*T+(0.3965*T-11.37)*v**0.16", {"T": (-40, 8), "v": (5, 80)}),
    Law("Magnus", "6.11*exp(17.3*T/(T+237))", {"T": (-30, 50)}),
    Law("seasons", "11.4+8.2*sin(0.0172*d-1.9)", {"d": (0, 1100)}),
    Law("risk", "1/(1+exp(5.2-0.061*a-0.83*b))", {"a": (20, 90), "b": (-2, 3)}),
    Law("dose response", "8+84/(1+(c/3.7)**1.6)", {"c": (0.05, 30)}),
    Law("annuity", "p*r/(1-(1+r)**(-n))", {"p": (1e3, 1e5), "r": (0.01, 0.12), "n": (3, 30)}),
]

SET_ASIDE = [
    Law("Ricker", "3.2*s*exp(-0.0041*s)", {"s": (10, 1200)}),
    Law("BET", "41*p/((1-p)*(1+23*p))", {"p": (0.02, 0.8)}),
    Law("Vogel", "0.029*exp(508/(T-149))", {"T": (240, 420)}),
    Law("Sellmeier", "sqrt(1+1.04*w**2/(w**2-0.006))", {"w": (0.15, 1.5)}),
    Law("Butler-Volmer", "0.02*(exp(24*v)-exp(-15*v))", {"v": (-0.2, 0.15)}),
    Law("Steinhart-Hart", "1/(0.0011+0.00023*log(r)+9e-8*log(r)**3)", {"r": (200, 90000)}),
    Law("Cobb-Douglas", "1.3*k**0.31*l**0.66*exp(0.02*t)", dict.fromkeys("klt", (1, 40))),
    Law("Manning", "(b*h)**(5/3)*sqrt(s)/(b+2*h)**(2/3)", dict.fromkeys("bhs", (0.3, 4))),
    Law("Fitts", "0.23+0.24*log(1+d/w)", {"d": (20, 900), "w": (5, 100)}),
    Law("Gompertz-Makeham", "0.0021+3.1e-5*exp(0.094*a)", {"a": (15, 85)}),
    Law("peak", "2.2+17*exp(-(x-431)**2/260)", {"x": (380, 500)}),
    Law("SIR", "0.31*s*i/n-0.11*i", {"s": (100, 900), "i": (1, 300), "n": (1000, 3000)}),
    Law(
        "rocket", "u*log(1+f/m)-9.81*t", {"u": (2e3, 4e3), "f": (1, 20), "m": (1, 5), "t": (9, 200)}
    ),
    Law("resonance", "f/sqrt((9.4-w**2)**2+0.6*w**2)", {"f": (1, 5), "w": (0.2, 7)}),
    Law("two substrates", "52*a*b/((0.7+a)*(3.1+b))", {"a": (0.05, 6), "b": (0.2, 20)}),
    Law("Hall-Petch", "71+23.4/sqrt(d)", {"d": (0.004, 0.4)}),
    Law("Chapman-Richards", "34*(1-exp(-0.045*t))**1.8", {"t": (2, 110)}),
    Law("Cockcroft-Gault", "(140-a)*w/(72*c)", {"a": (18, 90), "w": (45, 120), "c": (0.5, 4)}),
    Law("Omori", "240/(t+0.35)**1.15", {"t": (0.01, 12)}),
    Law("terminal speed", "53*tanh(0.185*t)", {"t": (0, 20)}),
]
"""These were not run while the search was developed."""
