import pickle

from imaging import InputError, MissingExtraError
from leaflab.option_names import with_options


def test_an_error_keeps_its_options_when_named_and_sent_to_another_process():
    error = InputError("Give one scale.", options=["dpi", "square_mm"]).about("a.png")
    received = pickle.loads(pickle.dumps(error))
    assert isinstance(received, InputError)
    assert with_options(str(received), received.options) == "a.png: Give one scale. (--dpi, --square)"


def test_a_missing_extra_can_be_named_and_sent_too():
    error = pickle.loads(pickle.dumps(MissingExtraError("Reading a RAW file", "raw").about("a.nef")))
    assert isinstance(error, MissingExtraError)
    assert str(error).startswith("a.nef: Reading a RAW file needs the 'raw' extra.")
