#include "check.h"
#include <libintl.h>
#include <locale.h>

int main(void) {
    CHECK(setenv("LANGUAGE", "de_AT:fr", 1) == 0 && setlocale(LC_ALL, "C.UTF-8"));
    CHECK(!strcmp(bindtextdomain("game", "locale"), "locale") && textdomain("game"));
    CHECK(!strcmp(gettext("Play"), "Spielen") && !strcmp(gettext("Quit"), "Quit"));
}
