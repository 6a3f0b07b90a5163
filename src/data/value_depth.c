/* Values share their parts, so one that doubles at each level is small in memory but endless to
 * walk. A large part that has been found to fit is therefore remembered. */
#include "data/value_depth.h"

#include "base/map.h"
#include "data/bson.h"

enum { LARGE_PART = 256 }; /* In items, with those inside them. */

typedef struct Walk {
    size_t item_count;
    Map fitting; /* From a large part to the least depth that it is known to fit in. */
    Arena arena;
} Walk;

static bool fits(Walk *walk, Value value, int depth) {
    if (!type_is_nested(value.type))
        return true;
    if (value.is_encoded)
        return !bson_is_deeper_than(value_text(value), depth);
    Text identity = {(const char *)&value, sizeof value};
    const int *known = map_get(&walk->fitting, identity);
    if (depth == 0 || (known && *known <= depth))
        return depth > 0;
    size_t before = walk->item_count;
    walk->item_count += value.length;
    for (size_t i = 0; i < value.length; i++)
        if (!fits(walk, value.items_[i], depth - 1))
            return false;
    if (walk->item_count - before > LARGE_PART)
        map_put(&walk->fitting, identity, arena_copy(&walk->arena, &depth, sizeof depth),
                &walk->arena);
    return true;
}

size_t values_find_deeper_than(Items values, int depth) {
    Walk walk = {0};
    size_t index = 0;
    while (index < values.count && fits(&walk, values.at[index], depth))
        index++;
    arena_free(&walk.arena);
    return index;
}
