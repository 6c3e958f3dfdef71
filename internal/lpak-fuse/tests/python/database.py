import subprocess, sys

CODE = """import sqlite3, sys
def add():
    base = sqlite3.connect("db", 0.1, isolation_level=None)
    base.executescript("pragma journal_mode=wal; create table if not exists rows(a); insert into rows values(1)")
    return base
both = add(), add()
print(both[0].execute("select count(*) from rows").fetchone()[0], flush=True)
sys.stdin.read()"""
GAME = ["lpak", "run", "--mount", "--", sys.executable, "-c", CODE]

first = subprocess.Popen(GAME, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
assert first.stdout.readline() == b"2\n"
second = subprocess.run(GAME, input=b"", capture_output=True)
assert second.returncode == 1 and b"database is locked" in second.stderr, second
tool = subprocess.run([sys.executable, "-c", CODE], cwd="../saves", input=b"", capture_output=True)
assert tool.returncode == 1 and b"database is locked" in tool.stderr, tool
first.communicate()
assert subprocess.check_output(GAME, input=b"") == b"4\n"
