"""P values as every page writes them."""


def p_value(p: float) -> str:
    """Write a p value for a table. One that could not be computed is a dash."""
    if p < 0.001:
        return "< 0.001"
    if 0.0495 <= p < 0.05:  # which would round to a p that is not significant
        return f"{min(p, 0.0499):.4f}"
    if p <= 0.99:
        return f"{p:.3f}"
    return "> 0.99" if p > 0.99 else "–"


def p_is(p: float) -> str:
    """Write a p value for a sentence, with spaces that do not break."""
    sign = "= " if 0.001 <= p <= 0.99 else ""
    return f"p {sign}{p_value(p)}".replace(" ", "\xa0")
