#include "data/digits.h"

const uint64_t powers_of_ten[] = {1,
                                  10,
                                  100,
                                  1000,
                                  10000,
                                  100000,
                                  1000000,
                                  10000000,
                                  100000000,
                                  1000000000,
                                  10000000000,
                                  100000000000,
                                  1000000000000,
                                  10000000000000,
                                  100000000000000,
                                  1000000000000000,
                                  10000000000000000,
                                  100000000000000000,
                                  1000000000000000000,
                                  10000000000000000000U};

#define TRIPLE(n) ((n) / 100 | (n) / 10 % 10 << 8 | (n) % 10 << 16)
#define FIVE(n) TRIPLE(n), TRIPLE((n) + 1), TRIPLE((n) + 2), TRIPLE((n) + 3), TRIPLE((n) + 4)
#define TWENTY(n) FIVE(n), FIVE((n) + 5), FIVE((n) + 10), FIVE((n) + 15)
#define HUNDRED(n) TWENTY(n), TWENTY((n) + 20), TWENTY((n) + 40), TWENTY((n) + 60), TWENTY((n) + 80)

const uint32_t digit_triples[] = {HUNDRED(0),   HUNDRED(100), HUNDRED(200), HUNDRED(300),
                                  HUNDRED(400), HUNDRED(500), HUNDRED(600), HUNDRED(700),
                                  HUNDRED(800), HUNDRED(900)};
