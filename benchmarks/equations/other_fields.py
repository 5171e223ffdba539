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
]
