from lcrlib._support._typed import ParameterError as ParameterError  # its path in stored pickles
