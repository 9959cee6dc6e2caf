/* Exits while plugin.c is using the library, and leaves the verdict to that. Usage: leave return|worker|at-once */
#include "windows_test.h"

static void (*function(const char *name))(void) {
    return (void (*)(void))GetProcAddress(LoadLibraryA("plugin.dll"), name);
}

static void use_late(void) { function("use")(); }

static DWORD WINAPI leave(void *unused) { exit(unused != NULL); }

int main(int argc, char **argv) {
    EXPECT(argc == 2 && FreeLibrary(LoadLibraryA("kestrelfft.dll")));
    EXPECT(GetModuleHandleA("kestrelfft.dll"));
    /* All of the program's own handlers can use the library, even those that predate the device. */
    atexit(use_late);
    function("start")();
    if (strcmp(argv[1], "at-once") == 0) ExitProcess(EXIT_SUCCESS);
    if (strcmp(argv[1], "worker") == 0) WaitForSingleObject(CreateThread(NULL, 0, leave, NULL, 0, NULL), INFINITE);
    return EXIT_SUCCESS;
}
