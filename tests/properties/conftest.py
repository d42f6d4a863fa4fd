import pytest

from smallwood.config.estimators import METHODS


@pytest.fixture(params=list(METHODS))
def estimator(request):
    return request.param
