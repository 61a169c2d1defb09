// SPDX-License-Identifier: MIT
#include "json_value.h"

#include <math.h>

json_t *rawpmu_json_real(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

json_t *rawpmu_json_count(bool known, uint64_t value)
{
	return known ? json_integer((json_int_t)value) : json_null();
}

json_t *rawpmu_json_share(json_t *value)
{
	return value ? json_incref(value) : json_null();
}

json_t *rawpmu_json_append(json_t *array, json_t *item)
{
	if (!json_array_append_new(array, item))
		return array;
	json_decref(array);
	return NULL;
}

json_t *rawpmu_json_set(json_t *object, const char *key, json_t *value)
{
	if (!json_object_set_new(object, key, value))
		return object;
	json_decref(object);
	return NULL;
}

bool rawpmu_json_print(json_t *document, FILE *out)
{
	if (!document)
		return false;
	json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(document);
	return true;
}
