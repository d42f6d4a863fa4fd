import pytest

from tests.design.rounds import ESTIMATORS, firms, sample_of


@pytest.fixture
def population():
    return firms()


@pytest.fixture
def sample(population):
    return sample_of(population)


@pytest.fixture(params=list(ESTIMATORS))
def estimator(request):
    return request.param
