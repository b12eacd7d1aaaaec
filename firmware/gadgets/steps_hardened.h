/*
 * The steps of masking.h in Thumb-2 assembly, safe against transitions.
 *
 * One rule gives the claim: between steps, no register or bus holds a share or a random word.
 * The compiler therefore only ever sees pointers and counters, and each step can be read alone.
 */

/* A word that only ever holds zero. Storing to it drives the data bus without reading anything. */
static uint32_t sca_sink __attribute__((unused));

/* With %[zero] holding 0: puts public values on both operand buses and on the data bus. */
#define CLEAR_BUSES "str %[zero], %[sink]\n\t"

/* Out of line, a step confines its shares to registers that it restores, or that are cleared below. */
#define SHARE_WISE static __attribute__((noinline, flatten, unused))
#define GADGET OUT_OF_LINE
#define SCRATCH static

enum sca_product { SCA_OVERWRITING, SCA_ACCUMULATING };

/**
 * Clears what a SHARE_WISE function may have left: the caller-saved registers, the buses, and the
 * 24 words of stack in which it may have spilled shares.
 */
INLINE void end_share(void) {
    __asm__ volatile("movs r0, #0\n\t"
                     "movs r1, #0\n\t"
                     "movs r2, #0\n\t"
                     "movs r3, #0\n\t"
                     "mov r12, #0\n\t"
                     "mov lr, #0\n\t"
                     ".rept 4\n\t"
                     "push {r0-r3, r12, lr}\n\t"
                     ".endr\n\t"
                     "add sp, #96"
                     :
                     :
                     : "r0", "r1", "r2", "r3", "r12", "lr", "cc", "memory");
}

/* Adds %[t] to a share of the sum, then clears both temporaries and the buses. */
#define ACCUMULATE(sum)                                                                            \
    "ldr %[u], " sum "\n\t"                                                                        \
    "eor %[u], %[u], %[t]\n\t"                                                                     \
    "str %[u], " sum "\n\t"                                                                        \
    "mov %[t], #0\n\t"                                                                             \
    "mov %[u], #0\n\t" CLEAR_BUSES

INLINE void add_own_product(uint32_t *sum, const uint32_t *a, const uint32_t *b) {
    uint32_t t;
    uint32_t u;
    __asm__ volatile("ldr %[t], %[a]\n\t"
                     "ldr %[u], %[b]\n\t"
                     "and %[t], %[t], %[u]\n\t" ACCUMULATE("%[sum]")
                     : [t] "=&r"(t), [u] "=&r"(u), [sum] "+m"(*sum), [sink] "=m"(sca_sink)
                     : [a] "m"(*a), [b] "m"(*b), [zero] "r"(0));
}

/*
 * sum ^= (~a & fresh) ^ (a & (b ^ fresh)), where b is of another share than a and sum.
 *
 * The buses are cleared once b is blinded, before a is loaded. They are cleared again before
 * the two halves meet, since fresh next to a & (b ^ fresh) would give away b wherever a is 1.
 */
#define CROSS_PRODUCT(sum, a, b)                                                                   \
    "ldr %[t], " b "\n\t"                                                                          \
    "eor %[t], %[t], %[fresh]\n\t" CLEAR_BUSES "ldr %[u], " a "\n\t"                               \
    "and %[t], %[t], %[u]\n\t" CLEAR_BUSES "bic %[u], %[fresh], %[u]\n\t" CLEAR_BUSES              \
    "eor %[t], %[t], %[u]\n\t" ACCUMULATE(sum)

INLINE void add_cross_products(uint32_t *sum, const uint32_t *a, const uint32_t *b, unsigned i,
                               unsigned j) {
    uint32_t t;
    uint32_t u;
    uint32_t fresh;
    /* One statement, so that the compiler never holds the random word and cannot spill it. */
    __asm__ volatile("ldr %[fresh], [%[source]]\n\t" CLEAR_BUSES
                     CROSS_PRODUCT("[%[sum], %[i]]", "[%[a], %[i]]", "[%[b], %[j]]")
                     CROSS_PRODUCT("[%[sum], %[j]]", "[%[a], %[j]]", "[%[b], %[i]]")
                     "mov %[fresh], #0"
                     : [t] "=&r"(t), [u] "=&r"(u), [fresh] "=&r"(fresh), [sink] "=m"(sca_sink)
                     : [sum] "r"(sum), [a] "r"(a), [b] "r"(b), [i] "r"(4 * i), [j] "r"(4 * j),
                       [source] "r"(SCA_RANDOM), [zero] "r"(0)
                     : "memory");
}

INLINE void sca_multiply(masked_u32 *sum, const masked_u32 *a, const masked_u32 *b,
                         enum sca_product kind) {
    for (unsigned i = 0; kind == SCA_OVERWRITING && i < SHARES; i++) {
        sum->share[i] = 0;
    }
    for (unsigned i = 0; i < SHARES; i++) {
        add_own_product(&sum->share[i], &a->share[i], &b->share[i]);
        for (unsigned j = i + 1; j < SHARES; j++) {
            add_cross_products(sum->share, a->share, b->share, i, j);
        }
    }
}
