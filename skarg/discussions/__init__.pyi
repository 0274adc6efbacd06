from ._attachments import with_attachments as with_attachments
from ._corrections import place_of as place_of
from ._groups import Grouping as Grouping, grouping as grouping
from ._inputs import (
    find_column as find_column,
    find_columns as find_columns,
    table_frame as table_frame,
)
from ._key_points import KeyPointAnalyzer as KeyPointAnalyzer
from ._private import private_spans as private_spans
from ._shares import Check as Check, in_per_cent as in_per_cent
from ._stance import StanceClassifier as StanceClassifier
from ._stances import OTHER_SIDE as OTHER_SIDE, SIDES as SIDES
from ._summarizing import summarize as summarize
from ._summary import (
    Summary as Summary,
    format_sample as format_sample,
    format_summary as format_summary,
    without_letters as without_letters,
)
from ._survey import Asked as Asked, asked_in as asked_in, share_out as share_out
