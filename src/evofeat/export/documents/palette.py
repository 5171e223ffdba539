"""One colour a class, the same in every view."""

# The first five are Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7a4fb3", "#8c6d31"),
    *("#9bbb2f", "#b2182b", "#6b7785", "#17becf", "#f28e9b", "#2d6a2e", "#b39ddb", "#d9c22b"),
    *("#3f4a9c", "#d1369b", "#7fcfa5", "#c49c84"),
)


def class_colour(label: int) -> str:
    return _COLOURS[label % len(_COLOURS)]
