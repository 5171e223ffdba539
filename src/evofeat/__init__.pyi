# For editors and type checkers, which cannot follow the lazy imports of __init__.py.

from evofeat.errors import EvofeatError as EvofeatError
from evofeat.errors import EvofeatWarning as EvofeatWarning
from evofeat.estimators.c45 import C45Classifier as C45Classifier
from evofeat.estimators.evo import EvoClassifier as EvoClassifier
from evofeat.estimators.gap import GAPClassifier as GAPClassifier
from evofeat.estimators.genetic_tree import GeneticTreeClassifier as GeneticTreeClassifier
from evofeat.estimators.kaizen import KaizenClassifier as KaizenClassifier
from evofeat.estimators.loading import load as load
from evofeat.estimators.regressor import EvoRegressor as EvoRegressor
from evofeat.estimators.survival import EvoSurvival as EvoSurvival
from evofeat.evaluation.compare import compare as compare
from evofeat.table.read import read_table as read_table

__version__: str
