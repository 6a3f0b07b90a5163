/* The functions on text and on dates that are more than one call of a body. */
#include "data/calendar.h"
#include "hive/site.h"

#define USUAL_PATTERN "yyyy-MM-dd HH:mm:ss"

static HiveExpr giving(const Site *site, HiveKind kind, const char *body, HiveExprs args) {
    return site_apply(site, body, hive_type_of(kind), args);
}

/* Here a boolean is in lower case, unlike under CAST. */
static HiveExpr as_piece(const Site *site, HiveExpr value) {
    return value.type->kind == HIVE_BOOLEAN
               ? site_node(site, (Expr){EXPR_CAST}, hive_type_of(HIVE_STRING), HIVE_EXPRS(value))
               : site_convert_to(site, value, HIVE_STRING);
}

HiveExpr hive_bind_concat(Site *site) {
    bool is_binary = site->count > 0;
    for (size_t i = 0; i < site->count; i++) {
        if (hive_type_is_nested(site->args[i].type))
            return site_refuse(site);
        is_binary &= site->args[i].type->kind == HIVE_BINARY;
    }
    for (size_t i = 0; !is_binary && i < site->count; i++)
        site->args[i] = as_piece(site, site->args[i]);
    return giving(site, is_binary ? HIVE_BINARY : HIVE_STRING, "CONCAT", site_args(site));
}

HiveExpr hive_bind_concat_ws(Site *site) {
    const HiveType *strings = hive_array_of(hive_type_of(HIVE_STRING), site->arena);
    for (size_t i = 1; i < site->count; i++) {
        const HiveType *type = site->args[i].type;
        if (hive_type_is_nested(type->kind == HIVE_ARRAY ? type->element : type))
            return site_refuse(site);
    }
    for (HiveExpr *arg = site->args + 1; arg < site->args + site->count; arg++)
        *arg = arg->type->kind == HIVE_ARRAY ? site_convert(site, *arg, strings)
                                             : as_piece(site, *arg);
    return giving(site, HIVE_STRING, "concat_ws", site_args(site));
}

HiveExpr hive_bind_trim(Site *site) {
    return site_call(site, "ltrim", HIVE_EXPRS(site_call(site, "rtrim", site_args(site))));
}

/* A negative limit keeps the empty pieces at the end. */
HiveExpr hive_bind_split(Site *site) {
    return site_apply(site, "STRSPLITTOBAG",
                      hive_type_parse(site->function->result, site->arena, site->context->err),
                      HIVE_EXPRS(site->args[0], site->args[1], site_int(site, -1)));
}

HiveExpr hive_bind_printf(Site *site) {
    for (HiveExpr *arg = site->args + 1; arg < site->args + site->count; arg++) {
        if (hive_type_is_nested(arg->type))
            return site_refuse(site);
        if (arg->type->kind > HIVE_DOUBLE)
            *arg = site_convert_to(site, *arg, HIVE_STRING);
    }
    return giving(site, HIVE_STRING, "printf", site_args(site));
}

HiveExpr hive_bind_hex(Site *site) {
    HiveExpr value = site->args[0];
    if (hive_type_is_nested(value.type))
        return site_refuse(site);
    if (!hive_type_is_integer(value.type) && value.type->kind != HIVE_BINARY)
        value = site_convert_to(site, value, HIVE_STRING);
    return giving(site, HIVE_STRING, "hex", HIVE_EXPRS(value));
}

HiveExpr hive_bind_hash(Site *site) {
    for (HiveExpr *arg = site->args; arg < site->args + site->count; arg++) {
        if (arg->type->kind == HIVE_DECIMAL || arg->type->kind > HIVE_STRING)
            return site_refuse(site);
        if (arg->type->kind == HIVE_BOOLEAN)
            *arg = site_convert_to(site, *arg, HIVE_INT);
    }
    return giving(site, HIVE_INT, "hash", site_args(site));
}

HiveExpr hive_bind_to_date(Site *site) {
    return site_convert_to(site, site->args[0], HIVE_DATE);
}

static bool is_time(const HiveType *type) {
    return hive_type_is_time(type) || type->kind == HIVE_VOID;
}

HiveExpr hive_bind_time_part(Site *site) {
    HiveExpr time = site->args[0];
    if (hive_type_is_string(time.type))
        time = giving(site, HIVE_TIMESTAMP, "time", HIVE_EXPRS(time));
    if (!is_time(time.type))
        return site_refuse(site);
    return giving(site, HIVE_INT, site->function->body,
                  HIVE_EXPRS(site_convert_to(site, time, HIVE_TIMESTAMP)));
}

static HiveExpr now(const Site *site) {
    const Environment *env = site->context->env;
    return site_constant(site, value_datetime(env->now, env->zone), hive_type_of(HIVE_TIMESTAMP));
}

HiveExpr hive_bind_now(Site *site) {
    return site_convert_to(site, now(site), (HiveKind)site->function->variant);
}

static HiveExpr pattern_of(const Site *site) {
    return site->count > 1 ? site->args[1] : site_string(site, text_of(USUAL_PATTERN));
}

HiveExpr hive_bind_from_unixtime(Site *site) {
    HiveExpr milliseconds =
        site_call(site, "*", HIVE_EXPRS(site->args[0], site_int(site, SECOND_MS)));
    HiveExpr time = giving(site, HIVE_TIMESTAMP, "ToDate", HIVE_EXPRS(milliseconds));
    return giving(site, HIVE_STRING, "date_format", HIVE_EXPRS(time, pattern_of(site)));
}

HiveExpr hive_bind_unix_timestamp(Site *site) {
    HiveExpr time = site->count ? site->args[0] : now(site);
    if (is_time(time.type))
        return giving(site, HIVE_BIGINT, "ToUnixTime",
                      HIVE_EXPRS(site_convert_to(site, time, HIVE_TIMESTAMP)));
    if (!hive_type_is_string(time.type) && !(hive_type_is_integer(time.type) && site->count > 1))
        return site_refuse(site);
    return giving(site, HIVE_BIGINT, "unix_timestamp",
                  HIVE_EXPRS(site_convert_to(site, time, HIVE_STRING), pattern_of(site)));
}

HiveExpr hive_bind_change_zone(Site *site) {
    HiveExpr time =
        hive_cast(site->context, site->args[0], hive_type_of(HIVE_TIMESTAMP), site->span);
    return time.expr ? giving(site, HIVE_TIMESTAMP, site->name, HIVE_EXPRS(time, site->args[1]))
                     : site_refuse(site);
}
