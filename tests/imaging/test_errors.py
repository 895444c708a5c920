import pickle

from imaging import InputError
from leaflab.option_names import with_options


def test_an_error_keeps_its_options_when_named_and_sent_to_another_process():
    error = InputError("Give one scale.", options=["dpi", "square_mm"]).about("a.png")
    received = pickle.loads(pickle.dumps(error))
    assert isinstance(received, InputError)
    assert with_options(str(received), received.options) == "a.png: Give one scale. (--dpi, --square)"
