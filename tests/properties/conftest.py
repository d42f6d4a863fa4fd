import pytest

from smallwood.estimators import METHODS


@pytest.fixture(params=list(METHODS))
def estimator(request):
    return request.param
