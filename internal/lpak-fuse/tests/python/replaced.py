"""Opens a save while it is replaced and removed, through the mount and from outside it."""
import os, subprocess, sys, threading

def replace(folder, done):
    count = 0
    while not done.is_set():
        count += 1
        with open(f"{folder}/next{os.getpid()}", "wb") as out:
            out.write(bytes([count % 256]) * 9000)
        os.rename(out.name, f"{folder}/save")
        try:
            os.unlink(f"{folder}/log")
        except FileNotFoundError:
            pass

def use():
    for _ in range(1500):
        with open("save", "rb", buffering=0) as save:
            start = save.read(4096)
            os.close(os.open("save", os.O_WRONLY))
            assert os.access("save", os.R_OK)
            assert start + save.readall() == start[:1] * 9000
        open("log", "a").close()

is_inside, done = len(sys.argv) > 1, threading.Event()
if not is_inside:
    os.mkdir("../saves")
    with open("../saves/save", "wb") as first:
        first.write(bytes(9000))
replacer = threading.Thread(target=replace, args=("." if is_inside else "../saves", done))
replacer.start()
try:
    use() if is_inside else subprocess.run(["lpak", "run", "--mount", sys.executable, __file__, "inside"], check=True)
finally:
    done.set()
