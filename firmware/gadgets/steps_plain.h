/* The steps of masking.h in portable C. Registers and buses are left to the compiler. */

#if SHARES == 1
/* With nothing to mask, a round can stay in registers. */
#define SHARE_WISE INLINE
#define GADGET INLINE
#else
#define SHARE_WISE static inline __attribute__((unused))
#define GADGET OUT_OF_LINE
#endif

INLINE void end_share(void) {}

enum multiplication { OVERWRITING, ACCUMULATING, ACCUMULATING_BY_ISW };

/** One share of each operand. */
typedef struct {
    uint32_t sum, a, b;
} operands;

INLINE operands operands_at(const masked_u32 *sum, const masked_u32 *a, const masked_u32 *b,
                            unsigned i) {
    return (operands){sum->share[i], a->share[i], b->share[i]};
}

/** (a & b) ^ fresh, without ever forming a & b. */
INLINE uint32_t blinded_product(uint32_t a, uint32_t b, uint32_t fresh) {
    return opaque(opaque(fresh & ~a) ^ opaque(a & opaque(b ^ fresh)));
}

INLINE void add_cross_products(operands *i, operands *j, enum multiplication kind) {
    const uint32_t fresh = *SCA_RANDOM;
    if (kind == ACCUMULATING_BY_ISW) {
        i->sum = opaque(i->sum ^ fresh);
        j->sum = opaque(j->sum ^ opaque(opaque(fresh ^ (i->a & j->b)) ^ (j->a & i->b)));
    } else {
        i->sum = opaque(i->sum ^ blinded_product(i->a, j->b, fresh));
        j->sum = opaque(j->sum ^ blinded_product(j->a, i->b, fresh));
    }
}

INLINE uint32_t with_own_product(operands own) {
    return SHARES == 1 ? own.sum ^ (own.a & own.b) : opaque(own.sum ^ (own.a & own.b));
}

/** Two shares stay in registers while all later ones pass by, which halves the loads and stores. */
INLINE void multiply(masked_u32 *sum, const masked_u32 *a, const masked_u32 *b,
                     enum multiplication kind) {
    for (unsigned i = 0; kind == OVERWRITING && i < SHARES; i++) {
        sum->share[i] = 0;
    }
    for (unsigned i = 0; i + 1 < SHARES; i += 2) {
        operands first = operands_at(sum, a, b, i);
        operands second = operands_at(sum, a, b, i + 1);
        add_cross_products(&first, &second, kind);
        _Pragma("clang loop unroll_count(2)") for (unsigned j = i + 2; j < SHARES; j++) {
            operands later = operands_at(sum, a, b, j);
            add_cross_products(&first, &later, kind);
            add_cross_products(&second, &later, kind);
            sum->share[j] = later.sum;
        }
        sum->share[i] = with_own_product(first);
        sum->share[i + 1] = with_own_product(second);
    }
    if (SHARES % 2) {
        sum->share[SHARES - 1] = with_own_product(operands_at(sum, a, b, SHARES - 1));
    }
}
