/* What Windows 10 has and wine 8 lacks, for the test's own prefix. None of it is shipped.
   It is compiled once for each library, with that library's name defined. */

#define NOTHING(name) __declspec(dllexport) void *name(void) { return 0; }

#ifdef icuuc
/* Qt asks ICU only for unusual encodings, and copes with a refusal. */
__declspec(dllexport) void *ucnv_open(const char *name, int *error) { *error = 4; return 0; }
NOTHING(UCNV_FROM_U_CALLBACK_SUBSTITUTE) NOTHING(UCNV_TO_U_CALLBACK_SUBSTITUTE)
NOTHING(ucnv_cbFromUWriteUChars) NOTHING(ucnv_cbToUWriteUChars) NOTHING(ucnv_close)
NOTHING(ucnv_countAvailable) NOTHING(ucnv_fromUCountPending) NOTHING(ucnv_fromUnicode)
NOTHING(ucnv_getAvailableName) NOTHING(ucnv_getFromUCallBack) NOTHING(ucnv_getMaxCharSize)
NOTHING(ucnv_getName) NOTHING(ucnv_getStandardName) NOTHING(ucnv_getToUCallBack) NOTHING(ucnv_reset)
NOTHING(ucnv_setFromUCallBack) NOTHING(ucnv_setToUCallBack) NOTHING(ucnv_toUCountPending)
NOTHING(ucnv_toUnicode)
#endif

#ifdef mscms
NOTHING(CloseColorProfile) NOTHING(GetColorProfileFromHandle) NOTHING(OpenColorProfileW)
NOTHING(WcsCreateIccProfile)
#endif

#ifdef bcryptprimitives
unsigned char SystemFunction036(void *bytes, unsigned long count);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) {
    return SystemFunction036(bytes, count);
}
#endif
