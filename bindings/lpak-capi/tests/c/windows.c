/* What lpak_fopen must do on Windows. The pack has assets/lines.txt, with CRLF line ends. */
#include "check.h"
#include <fcntl.h>

static int gives(const char *path, const char *mode, const char *text) {
    char bytes[64] = "";
    FILE *stream = lpak_fopen(path, mode);
    return stream && fread(bytes, 1, sizeof bytes - 1, stream) == strlen(text) && !strcmp(bytes, text) && !fclose(stream);
}

static int puts_in(const char *path, const char *mode, const char *text) {
    FILE *stream = lpak_fopen(path, mode);
    return stream && fputs(text, stream) >= 0 && !fclose(stream);
}

int main(void) {
    const char *wide = "\xe6\x97\xa5\xc3\xa9.txt";
    char long_name[400] = "";
    FILE *stream;
    CHECK(gives("assets\\lines.txt", "r", "a\nb\n") && gives("assets/lines.txt", "rb", "a\r\nb\r\n"));
    CHECK((stream = lpak_fopen("assets/lines.txt", "rb")) && fputc('x', stream) == EOF);
    clearerr(stream);
    CHECK(!fclose(stream));
    CHECK(!lpak_fopen("none", "r") && errno == ENOENT && !lpak_fopen("assets/lines.txt", "w") && errno == EROFS);
    CHECK(!lpak_fopen("assets/lines.txt", "r, ccs=UTF-8") && errno == EINVAL);
    CHECK(puts_in(wide, "w", "one\n") && (stream = _wfopen(L"\x65e5\xe9.txt", L"r")) && !fclose(stream));
    CHECK(puts_in(wide, "a", "two\n") && gives(wide, "rb", "one\r\ntwo\r\n") && !lpak_fopen(wide, "wx") && errno == EEXIST);

    CHECK(lpak_set_home(NULL, "./home", 1) == LPAK_OK && puts_in("assets/lines.txt", "ab", "c"));
    CHECK((stream = lpak_fopen("assets/lines.txt", "rb")) && lpak_save(NULL, "assets/lines.txt", "new", 3) == LPAK_OK);
    CHECK(fgetc(stream) == 'a' && !fclose(stream) && gives("assets/lines.txt", "r", "new"));

    while (strlen(long_name) < 300) strcat(long_name, "a folder of some length/");
    strcat(long_name, "slot");
    CHECK(lpak_save(NULL, long_name, "x", 1) == LPAK_OK && puts_in(long_name, "a", "y") && gives(long_name, "r", "xy"));
    return 0;
}
