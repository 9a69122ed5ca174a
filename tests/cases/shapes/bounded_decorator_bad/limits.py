from functools import wraps


def bounded(size):
    def decorate(method):
        @wraps(method)
        def inner(self, *args):
            while len(self.turns) > size:
                del self.turns[:2]  # expect: THK106
            return method(self, *args)

        return inner

    return decorate
