/* What memory streams get wrong. */
#include "check.h"
#include <locale.h>
#include <wchar.h>

int main(void) {
    FILE *stream = fopen(HELLO, "r");
    CHECK(fseek(stream, 100, SEEK_SET) == 0 && ftell(stream) == 100 && fgetc(stream) == EOF && feof(stream));
    CHECK(fputc('x', stream) == EOF && ferror(stream) && fclose(stream) == 0);

    stream = fopen(HELLO, "re");
    CHECK(reads(fileno(stream), "hello ") && fgetc(stream) == 'w' && fflush(stream) == 0);
    int fd = fileno(stream);
    CHECK(fcntl(fd, F_GETFD) == FD_CLOEXEC && reads(fd, "orld") && fclose(stream) == 0);
    FAILS(close(fd), EBADF);

    stream = fopen(BIG, "r");
    CHECK(fgetc(stream) == 0 && has_line(freopen(HELLO, "r", stream), HELLO_TEXT));
    CHECK(has_line(freopen(NULL, "r", fopen(HELLO, "r")), HELLO_TEXT));
    CHECK(!freopen("assets/none", "r", fopen(HELLO, "r")) && errno == ENOENT);
    /* A failed freopen may free its stream, so the try on disk must not come first. */
    CHECK(symlink("assets", "linked") == 0 && has_line(freopen("linked/hello.txt", "r", tmpfile()), HELLO_TEXT));
    CHECK(!freopen("linked/none", "r", tmpfile()) && errno == ENOENT && unlink("linked") == 0);

    wchar_t word[16];
    CHECK(setlocale(LC_ALL, "C.UTF-8"));
    stream = fopen("assets/sub/deep/wide.txt", "r");
    CHECK(fgetwc(stream) == L'\u00e9' && fgetws(word, 16, stream) && !wcscmp(word, L"t\u00e9\n") && fclose(stream) == 0);
    CHECK(fwscanf(fopen(HELLO, "r"), L"%15ls", word) == 1 && !wcscmp(word, L"hello"));
    CHECK(fgetwc(fopen("assets/sub/deep/wide.txt", "r,ccs=UTF-8")) == L'\u00e9');

    stream = fopen(HELLO, "r");
    CHECK(setvbuf(stream, NULL, _IONBF, 0) == 0 && fgetc(stream) == 'h' && reads(fileno(stream), "ello "));
    CHECK(has_line(stream, "world\n") && fclose(stream) == 0);

    stream = fopen(HELLO, "r");
    CHECK(setvbuf(stream, NULL, _IONBF, 0) == 0 && fgetc(stream) == 'h' && ungetc('j', stream) == 'j');
    CHECK(fileno(stream) > 2 && has_line(stream, "jello world\n"));
}
