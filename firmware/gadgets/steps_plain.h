/* The steps of masking.h in portable C. Registers and buses are left to the compiler. */

/** Hides a value's origin, so that the compiler cannot regroup terms and cancel a mask. */
static inline uint32_t opaque(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

static inline void end_share(void) {}

static inline void add_own_product(uint32_t *sum, const uint32_t *a, const uint32_t *b) {
    *sum = opaque(*sum ^ (*a & *b));
}

/** (a & b) ^ fresh, without ever forming a & b. */
static inline uint32_t blinded_product(uint32_t a, uint32_t b, uint32_t fresh) {
    return opaque(opaque(fresh & ~a) ^ opaque(a & opaque(b ^ fresh)));
}

static inline void add_cross_products(uint32_t *sum, const uint32_t *a, const uint32_t *b,
                                      unsigned i, unsigned j) {
    const uint32_t fresh = *SCA_RANDOM;
    sum[i] = opaque(sum[i] ^ blinded_product(a[i], b[j], fresh));
    sum[j] = opaque(sum[j] ^ blinded_product(a[j], b[i], fresh));
}
