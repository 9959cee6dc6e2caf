/* A program that knows the library only through dlopen, and closes it after each transform. */
#define _POSIX_C_SOURCE 200809L

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>

static void *library;

#define API(name) (__extension__(__typeof__(&name)) dlsym(library, #name))
#include "transform.h"

static void require(int condition, const char *complaint) {
    if (condition) return;
    fprintf(stderr, "%s\n", complaint);
    exit(EXIT_FAILURE);
}

static void *load_transform_close(void *path) {
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) require(0, dlerror());
    run_transform();
    require(dlclose(library) == 0, "dlclose failed");
    return NULL;
}

static int open_files(void) {
    DIR *directory = opendir("/proc/self/fd");
    require(directory != NULL, "/proc is missing");
    int count = 0;
    while (readdir(directory)) count++;
    closedir(directory);
    return count;
}

/* The thread ends after dlclose, and only then runs the library's thread-local destructors. */
static void on_a_thread(char *path) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, load_transform_close, path) == 0, "no thread");
    pthread_join(thread, NULL);
}

int main(int count, char **arguments) {
    require(count == 2, "Usage: loaded LIBRARY");
    on_a_thread(arguments[1]);
    int files = open_files();
    for (int round = 0; round < 4; round++) on_a_thread(arguments[1]);
    /* Last, since the main thread's pending destructors would keep any library mapped. */
    for (int round = 0; round < 4; round++) load_transform_close(arguments[1]);
    require(open_files() == files, "files stay open after dlclose");
    puts("All correct.");
    return EXIT_SUCCESS;
}
