import ctypes, os, sys

SET_CHILD_SUBREAPER, GET_CHILD_SUBREAPER = 36, 37
prctl, adopts = ctypes.CDLL(None).prctl, ctypes.c_int()
if len(sys.argv) == 1:
    assert prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    os.execvp("lpak", ["lpak", "run", "--mount", sys.executable, __file__, "inside"])

assert prctl(GET_CHILD_SUBREAPER, ctypes.byref(adopts), 0, 0, 0) == 0 and adopts.value == 1
try:
    sys.exit(f"it has a child: {os.waitpid(-1, os.WNOHANG)}")
except ChildProcessError:
    pass
