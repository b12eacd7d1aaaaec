/* The steps of masking.h in portable C. Registers and buses are left to the compiler. */

#if SHARES == 1
/* With nothing to mask, a round can stay in registers. */
#define SHARE_WISE INLINE
#define GADGET INLINE
#else
#define SHARE_WISE static inline __attribute__((unused))
#define GADGET OUT_OF_LINE
#endif

/* What steps hand on to each other may stay in registers. */
#define SCRATCH

INLINE void end_share(void) {}

enum sca_product { SCA_OVERWRITING, SCA_ACCUMULATING, SCA_ACCUMULATING_BY_ISW };

/** One share of each operand. */
typedef struct {
    uint32_t sum, a, b;
} sca_operands;

INLINE sca_operands sca_operands_at(const masked_u32 *sum, const masked_u32 *a, const masked_u32 *b,
                                    unsigned i) {
    return (sca_operands){sum->share[i], a->share[i], b->share[i]};
}

/** As opaque(), and nothing that is read later moves up, which would cost a register. */
INLINE uint32_t sca_settled(uint32_t value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

/** (a & b) ^ fresh, without ever forming a & b. */
INLINE uint32_t blinded_product(uint32_t a, uint32_t b, uint32_t fresh) {
    return opaque(opaque(fresh & ~a) ^ opaque(a & opaque(b ^ fresh)));
}

INLINE void add_cross_products(sca_operands *i, sca_operands *j, enum sca_product kind) {
    const uint32_t fresh = *SCA_RANDOM;
    if (kind == SCA_ACCUMULATING_BY_ISW) {
        i->sum = sca_settled(i->sum ^ fresh);
        j->sum = sca_settled(j->sum ^ sca_settled(sca_settled(fresh ^ (i->a & j->b)) ^ (j->a & i->b)));
    } else {
        i->sum = sca_settled(i->sum ^ blinded_product(i->a, j->b, fresh));
        j->sum = sca_settled(j->sum ^ blinded_product(j->a, i->b, fresh));
    }
}

/*
 * The shares after an odd one. Unrolled, the loop is entered part of the way through, and leaves all
 * registers to the operands. With many shares that would take too much code.
 */
#if SHARES <= 32
#define FOR_SHARES_AFTER(j, odd)                                                                   \
    UNROLLED for (unsigned(j) = 2; (j) < SHARES; (j)++) if (((j) | 1) > (odd))
#else
#define FOR_SHARES_AFTER(j, odd)                                                                   \
    _Pragma("clang loop unroll_count(8)") for (unsigned(j) = (odd) + 1; (j) < SHARES; (j)++)
#endif

/** Two shares stay in registers while all later ones pass by, which halves the loads and stores. */
INLINE void sca_multiply(masked_u32 *sum, const masked_u32 *a, const masked_u32 *b,
                         enum sca_product kind) {
    for (unsigned i = 0; kind == SCA_OVERWRITING && i < SHARES; i++) {
        sum->share[i] = 0;
    }
    ROLLED for (unsigned i = 1; i < SHARES; i += 2) {
        sca_operands held[] = {sca_operands_at(sum, a, b, i - 1), sca_operands_at(sum, a, b, i)};
        add_cross_products(&held[0], &held[1], kind);
        UNROLLED for (unsigned k = 0; k < 2; k++) {
            held[k].sum = sca_settled(held[k].sum ^ (held[k].a & held[k].b));
        }
        FOR_SHARES_AFTER(j, i) {
            sca_operands passing = sca_operands_at(sum, a, b, j);
            add_cross_products(&held[0], &passing, kind);
            add_cross_products(&held[1], &passing, kind);
            sum->share[j] = passing.sum;
        }
        sum->share[i - 1] = held[0].sum;
        sum->share[i] = held[1].sum;
    }
    if (SHARES % 2) {
        sum->share[SHARES - 1] ^= a->share[SHARES - 1] & b->share[SHARES - 1];
    }
}
