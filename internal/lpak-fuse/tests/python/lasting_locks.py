import fcntl, os, subprocess, sys

if len(sys.argv) == 1:
    os.execvp("lpak", ["lpak", "run", "--mount", sys.executable, __file__, "inside"])

def is_held(name, call):
    code = f"from fcntl import *; f = open('{name}', 'r+b'); {call}"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert ran.returncode == 0 or b"BlockingIOError" in ran.stderr, ran.stderr
    return ran.returncode != 0

for name in "assets/a", "real":
    with open(name, "rb") as shipped:
        fcntl.flock(shipped, fcntl.LOCK_EX)
        fcntl.lockf(shipped, fcntl.LOCK_SH, 30)
        fcntl.lockf(shipped, fcntl.LOCK_UN, 10, 10)
        assert is_held(name, "flock(f, LOCK_SH | LOCK_NB)")
        held = [is_held(name, f"lockf(f, LOCK_EX | LOCK_NB, 1, {at})") for at in (9, 10, 19, 20, 29, 30)]
        assert held == [True, False, False, True, True, False], held
    assert not is_held(name, "flock(f, LOCK_SH | LOCK_NB)")

with open("assets/big", "rb") as packed:
    fcntl.lockf(packed, fcntl.LOCK_SH)
    os.close(os.dup(packed.fileno()))
    assert not is_held("assets/big", "lockf(f, LOCK_EX | LOCK_NB)")

for mode in 0o444, 0:
    name = f"mode{mode}"
    made = os.open(name, os.O_RDWR | os.O_CREAT, mode)
    fcntl.lockf(made, fcntl.LOCK_EX)
    os.chmod(name, 0o644)
    assert is_held(name, "lockf(f, LOCK_SH | LOCK_NB)")
    os.close(os.dup(made))
    assert not is_held(name, "lockf(f, LOCK_SH | LOCK_NB)")
