// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * usage: make_tables CURVE_ENGINE FILE
 *
 * Writes the table of a base point's multiples that comb.inc describes. It runs during the build,
 * and everything in it is public. It needs only libc, so that Kbuild can build it too.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { LIMBS = 6, MOST_ENTRIES = 32 };
enum { MULX_LINE_WORDS = 4, IFMA_LINE_WORDS = 8, IFMA_WINDOWS = 4, IFMA_LIMB_BITS = 52 };

typedef struct {
    uint64_t limb[LIMBS];
} number;

struct point {
    number x, y;
};

static const struct curve {
    int bits;
    const char *prime, *x, *y;
    const char *edwards_d; /* NULL for y^2 = x^3 - 3x + b */
} curves[] = {
    {256, "ffffffff00000001000000000000000000000000ffffffffffffffffffffffff",
     "6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296",
     "4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5", NULL},
    {384,
     "ffffffffffffffffffffffffffffffffffffffffffffffff"
     "fffffffffffffffeffffffff0000000000000000ffffffff",
     "aa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b98"
     "59f741e082542a385502f25dbf55296c3a545e3872760ab7",
     "3617de4a96262c6f5d9e98bf9292dc29f8f41dbd289a147c"
     "e9da3113b5f0b8c00a60b1ce1d7e819d7a431d7c90ea0e5f",
     NULL},
    {256, "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed",
     "216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a",
     "6666666666666666666666666666666666666666666666666666666666666658",
     "52036cee2b6ffe738cc740797779e89800700a4d4141d8ab75eb4dca135978a3"},
};

static const struct curve *curve;
static number prime, edwards_d;
static const number zero, one = {{1}};

static number parse(const char *hex)
{
    const size_t digits = strlen(hex);
    number a = zero;

    for (size_t i = 0; i < digits; i++) {
        const char digit = hex[digits - 1 - i];

        a.limb[i / 16] |= (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10) << i % 16 * 4;
    }
    return a;
}

/* a += b or a -= b. Returns the carry or the borrow. */
static bool accumulate(number *a, number b, bool subtract)
{
    unsigned __int128 sum = subtract;

    for (int i = 0; i < LIMBS; i++, sum >>= 64) {
        sum += (unsigned __int128)a->limb[i] + (subtract ? ~b.limb[i] : b.limb[i]);
        a->limb[i] = (uint64_t)sum;
    }
    return (sum != 0) != subtract;
}

static number minus(number a, number b)
{
    if (accumulate(&a, b, true))
        accumulate(&a, prime, false);
    return a;
}

static number plus(number a, number b)
{
    return minus(a, minus(zero, b));
}

static bool bit(number a, int i)
{
    return a.limb[i / 64] >> i % 64 & 1;
}

static number times(number a, number b)
{
    number product = zero;

    for (int i = curve->bits - 1; i >= 0; i--) {
        product = plus(product, product);
        if (bit(b, i))
            product = plus(product, a);
    }
    return product;
}

/* a / 2, as an integer with `top` for its bit 384. */
static number shifted(number a, bool top)
{
    for (int i = 0; i < LIMBS; i++)
        a.limb[i] = a.limb[i] >> 1 | (i + 1 < LIMBS ? a.limb[i + 1] : top) << 63;
    return a;
}

static number half(number a)
{
    const bool carry = bit(a, 0) && accumulate(&a, prime, false);

    return shifted(a, carry);
}

/* a / b, by the binary algorithm of Euclid: it keeps x * b = u * a and y * b = v * a. */
static number over(number a, number b)
{
    number u = b, v = prime, x = a, y = zero;

    while (memcmp(&u, &zero, sizeof(u)) != 0) {
        if (bit(u, 0)) {
            number difference = u;

            if (accumulate(&difference, v, true)) {
                const number old_u = u, old_x = x;

                u = v, v = old_u, x = y, y = old_x;
            }
            accumulate(&u, v, true);
            x = minus(x, y);
        }
        u = shifted(u, false);
        x = half(x);
    }
    return y;
}

static struct point add_on_edwards(struct point a, struct point b)
{
    const number xx = times(a.x, b.x), yy = times(a.y, b.y);
    const number t = times(edwards_d, times(xx, yy));

    return (struct point){over(plus(times(a.x, b.y), times(a.y, b.x)), plus(one, t)),
                          over(plus(yy, xx), minus(one, t))};
}

static struct point add_on_weierstrass(struct point a, struct point b)
{
    number rise = minus(b.y, a.y), run = minus(b.x, a.x);

    if (memcmp(&a, &b, sizeof(a)) == 0) {
        const number third = minus(times(a.x, a.x), one);

        rise = plus(third, plus(third, third));
        run = plus(a.y, a.y);
    }
    const number slope = over(rise, run);
    const number x = minus(minus(times(slope, slope), a.x), b.x);

    return (struct point){x, minus(times(slope, minus(a.x, x)), a.y)};
}

static struct point add(struct point a, struct point b)
{
    return curve->edwards_d ? add_on_edwards(a, b) : add_on_weierstrass(a, b);
}

static number times_power_of_two(number a, int exponent)
{
    while (exponent--)
        a = plus(a, a);
    return a;
}

static uint64_t checksum[IFMA_LINE_WORDS];

static void write_line(const uint64_t *words, size_t count)
{
    (void)fwrite(words, sizeof(*words), count, stdout);
    for (size_t i = 0; i < count; i++)
        checksum[i] ^= words[i];
}

static void write_mulx_entry(const struct point *point)
{
    if (curve->edwards_d) {
        write_line(half(plus(point->y, point->x)).limb, MULX_LINE_WORDS);
        write_line(half(minus(point->y, point->x)).limb, MULX_LINE_WORDS);
        write_line(times(edwards_d, times(point->x, point->y)).limb, MULX_LINE_WORDS);
        return;
    }
    const number x = times_power_of_two(point->x, curve->bits);
    const number y = times_power_of_two(point->y, curve->bits);

    write_line(x.limb, MULX_LINE_WORDS);
    write_line(y.limb, MULX_LINE_WORDS);
    if (curve->bits > 64 * MULX_LINE_WORDS)
        write_line((const uint64_t[]){x.limb[4], x.limb[5], y.limb[4], y.limb[5]}, MULX_LINE_WORDS);
}

static void write_pair(const number lanes[IFMA_LINE_WORDS])
{
    enum { LINES = 5, BITS = LINES * IFMA_LIMB_BITS };
    uint64_t lines[LINES][IFMA_LINE_WORDS] = {0};

    for (int lane = 0; lane < IFMA_LINE_WORDS; lane++) {
        const number a = times_power_of_two(lanes[lane], BITS);

        for (int i = 0; i < BITS; i++)
            lines[i / IFMA_LIMB_BITS][lane] |= (uint64_t)bit(a, i) << i % IFMA_LIMB_BITS;
    }
    for (int i = 0; i < LINES; i++)
        write_line(lines[i], IFMA_LINE_WORDS);
}

static void write_ifma_entry(const struct point *points)
{
    number first[IFMA_LINE_WORDS], second[IFMA_LINE_WORDS];

    for (int lower = 0, upper = IFMA_WINDOWS; lower < IFMA_WINDOWS; lower++, upper++) {
        const number x = points[lower].x, y = points[lower].y;

        first[lower] = curve->edwards_d ? plus(y, x) : x;
        first[upper] = curve->edwards_d ? minus(y, x) : y;
        second[lower] = plus(one, one);
        second[upper] = times(plus(edwards_d, edwards_d), times(x, y));
    }
    write_pair(first);
    if (curve->edwards_d)
        write_pair(second);
}

static const struct layout {
    const char *name;
    const struct curve *curve;
    int first_window_bits, window_bits, windows_in_row;
    size_t line_words;
    void (*write_entry)(const struct point *one_for_each_window);
} layouts[] = {
    {"p256_mulx", &curves[0], 4, 6, 1, MULX_LINE_WORDS, write_mulx_entry},
    {"p384_mulx", &curves[1], 6, 6, 1, MULX_LINE_WORDS, write_mulx_entry},
    {"ed25519_mulx", &curves[2], 6, 5, 1, MULX_LINE_WORDS, write_mulx_entry},
    {"p256_ifma", &curves[0], 4, 5, IFMA_WINDOWS, IFMA_LINE_WORDS, write_ifma_entry},
    {"ed25519_ifma", &curves[2], 4, 4, IFMA_WINDOWS, IFMA_LINE_WORDS, write_ifma_entry},
};

/* Writes the row whose lowest window stands for `base`, and returns the next row's. */
static struct point write_row(const struct layout *layout, struct point base, int bits)
{
    struct point entries[MOST_ENTRIES][IFMA_WINDOWS];
    const int count = 1 << (bits - 1);

    for (int window = 0; window < layout->windows_in_row; window++) {
        const struct point twice = add(base, base);

        entries[0][window] = base;
        for (int i = 1; i < count; i++)
            entries[i][window] = add(entries[i - 1][window], twice);
        base = add(entries[count - 1][window], base);
    }
    for (int i = 0; i < count; i++)
        layout->write_entry(entries[i]);
    write_line(checksum, layout->line_words); /* which clears it */
    return base;
}

static void write_table(const struct layout *layout)
{
    curve = layout->curve;
    prime = parse(curve->prime);
    edwards_d = curve->edwards_d ? parse(curve->edwards_d) : zero;

    struct point base = {parse(curve->x), parse(curve->y)};

    for (int done = 0; done < curve->bits;) {
        const int bits = done ? layout->window_bits : layout->first_window_bits;

        base = write_row(layout, base, bits);
        done += bits * layout->windows_in_row;
    }
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof(layouts) / sizeof(*layouts); i++) {
        if (strcmp(argv[1], layouts[i].name) != 0)
            continue;
        if (freopen(argv[2], "wb", stdout)) {
            write_table(&layouts[i]);
            if (fflush(stdout) == 0 && !ferror(stdout))
                return 0;
        }
        perror(argv[2]);
        return 1;
    }
    (void)fputs("usage: make_tables CURVE_ENGINE FILE\n", stderr);
    return 2;
}
