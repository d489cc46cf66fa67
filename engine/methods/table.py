"""The method table. The window, the commands and the contract tests all read it."""

from engine.errors import InputError
from engine.methods import mean_curve, mpls, pls, score_mpls
from engine.methods.auto.blend import AUTO, AUTO_FINAL
from engine.methods.method import Method

METHODS = (
    AUTO,
    score_mpls.EXT_SCORE_MPLS,
    score_mpls.SCORE_MPLS,
    mpls.MPLS,
    pls.PLS,
    mean_curve.MEAN_CURVE,
    AUTO_FINAL,
    mean_curve.FINAL_MEAN,
)


def methods_for(final: bool) -> list[Method]:
    """The default comes first."""
    return [method for method in METHODS if method.final == final]


def find_method(method_id: str, final: bool) -> Method:
    offered = {method.id: method for method in methods_for(final)}
    if method := offered.get(method_id.strip().lower()):
        return method
    job = "the final value" if final else "the value now"
    raise InputError(f'There is no method "{method_id}" for {job}. Choose from: {", ".join(offered)}.')
