#include "data/zone.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/journal.h"
#include "base/map.h"
#include "data/zone_rules.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define DATABASE "/usr/share/zoneinfo"
#define CYCLE_MS (ERA_DAYS * DAY_MS)

/* Time is cut into slices of 99 days, from 1830 to 2491, and each knows its first period. */
enum { SLICE_BITS = 33, FIRST_SLICE = -512, SLICE_COUNT = 2432, NAMED_ZONES_MAX = 4096 };

typedef struct NamedZone {
    Zone zone;
    const char *name;
    ZonePeriods periods; /* Ends with one that never starts. */
    uint16_t first_periods[SLICE_COUNT];
} NamedZone;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static Arena registry_arena;
static Map zones_by_name;
static const NamedZone *named_zones[NAMED_ZONES_MAX];

/* By the hash of the name. Data may name a zone in every row, and this way needs no lock. */
static _Atomic(const NamedZone *) recent_zones[1024];

static _Atomic(const NamedZone *) *recent_slot(Text name) {
    return &recent_zones[hash_bytes(name.bytes, name.length) % COUNT_OF(recent_zones)];
}

static const ZonePeriod *period_at(Zone zone, int64_t instant) {
    const NamedZone *named = named_zones[zone - ZONE_FIRST_NAMED];
    const int64_t horizon = (int64_t)(FIRST_SLICE + SLICE_COUNT) << SLICE_BITS;
    if (instant >= horizon)
        instant = horizon - CYCLE_MS + (instant - horizon) % CYCLE_MS;
    int64_t slice = (instant >> SLICE_BITS) - FIRST_SLICE;
    const ZonePeriod *period = named->periods.at + (slice < 0 ? 0 : named->first_periods[slice]);
    period += instant >= period[1].start; /* Without a branch, since this is often a coin toss. */
    while (instant >= period[1].start)
        period++;
    return period;
}

int32_t zone_named_offset(Zone zone, int64_t instant) {
    return period_at(zone, instant)->offset;
}

bool zone_instant(Zone zone, int64_t wall, int64_t *instant) {
    int32_t before = zone_offset(zone, wall - DAY_MS), after = zone_offset(zone, wall + DAY_MS);
    *instant = wall - before;
    if (before == after || zone_offset(zone, wall - before) == before)
        return true;
    if (zone_offset(zone, wall - after) != after)
        return false;
    *instant = wall - after;
    return true;
}

static const NamedZone *add_zone(Text name, ZonePeriods periods) {
    if (zones_by_name.count == NAMED_ZONES_MAX || periods.count > UINT16_MAX)
        return NULL;
    NamedZone *named = ARENA_NEW(&registry_arena, NamedZone);
    named->name = arena_string(&registry_arena, name);
    named->zone = ZONE_FIRST_NAMED + (Zone)zones_by_name.count;
    if (periods.count == 1 && periods.at->offset == 0)
        named->zone = ZONE_UTC;
    ARENA_APPEND(&registry_arena, periods.at, periods.count, (ZonePeriod){.start = INT64_MAX});
    named->periods = periods;
    for (size_t slice = 0, period = 0; slice < SLICE_COUNT; slice++) {
        while (periods.at[period + 1].start <= ((int64_t)slice + FIRST_SLICE) * (1LL << SLICE_BITS))
            period++;
        named->first_periods[slice] = (uint16_t)period;
    }
    named_zones[zones_by_name.count] = named;
    map_put(&zones_by_name, name, named, &registry_arena);
    return named;
}

/* Taking a fault for "no such zone" would put the machine on UTC, or make good values null. */
static bool read_zone_file(const char *path, Buffer *contents) {
    Error err;
    if (file_read(path, contents, &err))
        return true;
    if (errno_is_fault())
        memory_give_up(err.message);
    return false;
}

/* Loads the zone called `name` from the file at `path`, or from a POSIX rule if that is NULL.
 * A journal gets the file even if it was loaded before, since its replay may not have loaded it. */
static bool intern(Text name, const char *path, Zone *zone) {
    pthread_mutex_lock(&registry_lock);
    const NamedZone *named = map_get(&zones_by_name, name);
    Buffer contents = {0};
    ZonePeriods periods = {0};
    bool is_read = path && (!named || journal_in_use()) && read_zone_file(path, &contents);
    if (!named &&
        (path ? is_read && zone_rules_from_file(buffer_text(&contents), &periods, &registry_arena)
              : zone_rules_from_posix(name.bytes, &periods, &registry_arena)))
        named = add_zone(name, periods);
    buffer_free(&contents);
    pthread_mutex_unlock(&registry_lock);
    if (!named)
        return false;
    *recent_slot(name) = named;
    *zone = named->zone;
    return true;
}

size_t zone_named_count(void) {
    pthread_mutex_lock(&registry_lock);
    size_t count = zones_by_name.count;
    pthread_mutex_unlock(&registry_lock);
    return count;
}

const char *zone_name_at(size_t index) {
    return named_zones[index]->name;
}

bool zone_find_loaded(Text name, Zone *zone) {
    pthread_mutex_lock(&registry_lock);
    const NamedZone *named = map_get(&zones_by_name, name);
    pthread_mutex_unlock(&registry_lock);
    if (named)
        *zone = named->zone;
    return named != NULL;
}

bool zone_find(Text name, Zone *zone) {
    if (text_is(name, "UTC")) {
        *zone = ZONE_UTC;
        return true;
    }
    if (name.length && (name.bytes[0] == '+' || name.bytes[0] == '-'))
        return zone_read_offset(&name, zone) && name.length == 0;
    const NamedZone *recent = *recent_slot(name);
    if (recent && text_is(name, recent->name) && !journal_in_use()) {
        *zone = recent->zone;
        return true;
    }
    /* The name may come from data, and must not lead out of the database. */
    if (memchr(name.bytes, '.', name.length) || memchr(name.bytes, 0, name.length))
        return false;
    const char *database = variable_get("TZDIR");
    Buffer path = {0};
    buffer_printf(&path, "%s/%.*s", database ? database : DATABASE, TEXT_ARGS(name));
    bool found = intern(name, path.bytes, zone);
    buffer_free(&path);
    return found;
}

static bool zone_of_file(const char *path, Zone *zone) {
    Arena arena = {0};
    const char *target = path_real(path, &arena);
    const char *inside = target ? strstr(target, "zoneinfo/") : NULL;
    bool found = intern(text_of(inside ? inside + strlen("zoneinfo/") : path), path, zone);
    arena_free(&arena);
    return found;
}

bool zone_of_process(Zone *zone, Error *err) {
    const char *name = variable_get("TZ");
    *zone = ZONE_UTC;
    if (!name) {
        zone_of_file("/etc/localtime", zone); /* A machine without one is on UTC. */
        return true;
    }
    name += name[0] == ':';
    if (!name[0] ||
        (name[0] == '/' ? zone_of_file(name, zone)
                        : zone_find(text_of(name), zone) || intern(text_of(name), NULL, zone)))
        return true;
    error_set(err, ERROR_USAGE, NO_SPAN, "TZ names the unknown time zone \"%s\"", name);
    return error_hint(err,
                      "zones have names such as \"Europe/Paris\", and need the tzdata package");
}

static char *put_two_digits(char *at, int number) {
    at[0] = (char)('0' + number / 10);
    at[1] = (char)('0' + number % 10);
    return at + 2;
}

void zone_add_offset(Buffer *out, int32_t offset, bool with_colons) {
    int seconds = abs(offset) / 1000;
    char *start = buffer_reserve(out, strlen("+00:00:00")), *at = start;
    *at = offset < 0 ? '-' : '+';
    at = put_two_digits(at + 1, seconds / 3600);
    *at = ':';
    at = put_two_digits(at + with_colons, seconds / 60 % 60);
    if (with_colons && seconds % 60) {
        *at = ':';
        at = put_two_digits(at + 1, seconds % 60);
    }
    out->length += (size_t)(at - start);
}

void zone_add_name(Buffer *out, Zone zone) {
    if (zone == ZONE_UTC)
        buffer_add(out, "UTC");
    else if (zone_is_fixed(zone))
        zone_add_offset(out, zone, true);
    else
        buffer_add(out, named_zones[zone - ZONE_FIRST_NAMED]->name);
}

void zone_add_abbreviation(Buffer *out, Zone zone, int64_t instant) {
    if (zone_is_fixed(zone))
        zone_add_name(out, zone);
    else if (is_letter(period_at(zone, instant)->abbreviation[0]))
        buffer_add(out, period_at(zone, instant)->abbreviation);
    else
        zone_add_offset(out, zone_offset(zone, instant), true);
}

static int two_digits(Text text) {
    if (text.length < 2 || !is_digit(text.bytes[0]) || !is_digit(text.bytes[1]))
        return -1;
    return 10 * (text.bytes[0] - '0') + text.bytes[1] - '0';
}

bool zone_read_offset(Text *text, int32_t *offset) {
    if (text->length == 0)
        return false;
    char sign = text->bytes[0];
    Text rest = text_from(*text, 1);
    *offset = 0;
    if (sign == '+' || sign == '-') {
        int hours = two_digits(rest), seconds = hours * 3600;
        if (hours < 0 || hours > 23)
            return false;
        rest = text_from(rest, 2);
        size_t colon = text_starts_with(rest, ":");
        for (int unit = 60; unit && colon == text_starts_with(rest, ":"); unit /= 60) {
            int part = two_digits(text_from(rest, colon));
            if (part < 0 || part > 59)
                break;
            seconds += part * unit;
            rest = text_from(rest, colon + 2);
        }
        *offset = (sign == '-' ? -seconds : seconds) * 1000;
    } else if (sign != 'Z' && sign != 'z') {
        return false;
    }
    *text = rest;
    return true;
}
