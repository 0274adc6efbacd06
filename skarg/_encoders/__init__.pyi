from ._bert import Bert as Bert, copy_bert as copy_bert
from ._bundled import BundledEncoder as BundledEncoder
from ._checkpoint import (
    context_length as context_length,
    digest_of as digest_of,
    read_checkpoint as read_checkpoint,
    readable_name as readable_name,
    tokenizer_fingerprint as tokenizer_fingerprint,
    weights_fingerprint as weights_fingerprint,
    writable as writable,
)
from ._encoder import (
    Encoder as Encoder,
    Halves as Halves,
    KnownVectors as KnownVectors,
    as_floats as as_floats,
    own_names as own_names,
    to_halves as to_halves,
)
from ._finding import (
    EncoderLike as EncoderLike,
    ReadsWords as ReadsWords,
    RemembersCommits as RemembersCommits,
    find_bundled as find_bundled,
    find_encoder as find_encoder,
)
from ._hub import (
    DEFAULT_ENCODER as DEFAULT_ENCODER,
    Source as Source,
    find_source as find_source,
    load_pretrained as load_pretrained,
)
from ._hugging_face import LOADED as LOADED
from ._int8 import (
    Floats as Floats,
    Int8Layer as Int8Layer,
    Int8Linear as Int8Linear,
    Int8LSTM as Int8LSTM,
)
from ._layered import (
    LayeredEncoder as LayeredEncoder,
    LowerStates as LowerStates,
    TopLayers as TopLayers,
    tunable as tunable,
)
from ._model_file import (
    BUNDLED_MODELS as BUNDLED_MODELS,
    DEFAULT_MODEL as DEFAULT_MODEL,
    ENCODER_FORMAT as ENCODER_FORMAT,
    PARSER_FORMAT as PARSER_FORMAT,
    ChangedFile as ChangedFile,
    ModelFile as ModelFile,
    PartialFile as PartialFile,
    write_model as write_model,
)
from ._passage import (
    Passage as Passage,
    Unit as Unit,
    passages as passages,
    word_ranges as word_ranges,
)
from ._sentences import cut_to_fit as cut_to_fit
from ._subwords import MAX_SUBWORDS as MAX_SUBWORDS, Subwords as Subwords
