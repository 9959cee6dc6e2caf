/* Keeps what drivers lose out of the leak checker's report. */
int dlclose(void *library);
const char *__lsan_default_suppressions(void);

/* What the globals of an unloaded driver pointed to would count as leaked. */
int dlclose(void *library) { return library == 0; }

/* Recent lavapipes lose one of these with each kernel. */
const char *__lsan_default_suppressions(void) { return "leak:llvm::JITEventListener"; }
