from ._compare import compare as compare
from ._labelled import LabelledSplit as LabelledSplit
from ._out_of_fold import cross_val_link_proba as cross_val_link_proba
from ._pruning import PruningCallback as PruningCallback
from ._spaces import search_space as search_space
from ._tables import format_comparison as format_comparison
