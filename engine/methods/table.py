"""The method table. The window, the commands and the contract tests all read it."""

from engine.errors import InputError
from engine.methods import (
    bi_svr,
    component_svr,
    fcm_mpls,
    final_value,
    mean_curve,
    mpls,
    pls,
    regime_svr,
    score_mpls,
    svr,
)
from engine.methods.auto.blend import AUTO, AUTO_FINAL
from engine.methods.method import Method

METHODS = (
    AUTO,
    score_mpls.EXT_SCORE_MPLS,
    score_mpls.SCORE_MPLS,
    fcm_mpls.FCM_X_MPLS,
    fcm_mpls.FCM_XY_MPLS,
    mpls.MPLS,
    pls.PLS,
    component_svr.KICA_SVR,
    component_svr.KPCA_SVR,
    component_svr.ICA_SVR,
    component_svr.PCA_SVR,
    bi_svr.BI_SVR,
    regime_svr.KMEANS_SVR,
    regime_svr.ISODATA_SVR,
    svr.SVR,
    mean_curve.MEAN_CURVE,
    AUTO_FINAL,
    final_value.KQMIR,
    final_value.KPLS,
    final_value.FINAL_SVR,
    final_value.FINAL_MPLS,
    mean_curve.FINAL_MEAN,
)


def methods_for(final: bool) -> list[Method]:
    """The default comes first."""
    return [method for method in METHODS if method.final == final]


def find_method(method_id: str, final: bool) -> Method:
    offered = {method.id: method for method in methods_for(final)}
    if method := offered.get(method_id.strip().lower()):
        return method
    job = "the final value (--final)" if final else "the value now"
    raise InputError(f'There is no method "{method_id}" for {job}. Choose from: {", ".join(offered)}.')
