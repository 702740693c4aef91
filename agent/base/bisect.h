#pragma once

#include <stddef.h>

/* In a sorted list, the index of the first `item` for which `is_below` is false; else the count. */
#define LIST_FIRST_NOT_BELOW(list, item, is_below)                                                           \
	({                                                                                                   \
		size_t low_ = 0;                                                                             \
		for (size_t high_ = (list)->count; low_ < high_;) {                                          \
			const size_t middle_ = low_ + (high_ - low_) / 2;                                    \
			const __auto_type item = &(list)->items[middle_];                                    \
			if (is_below)                                                                        \
				low_ = middle_ + 1;                                                          \
			else                                                                                 \
				high_ = middle_;                                                             \
		}                                                                                            \
		low_;                                                                                        \
	})

/* In a sorted list, the `item` for which `order` is 0, or NULL. `order` is negative for those before it. */
#define LIST_BISECT(list, item, order)                                                                       \
	({                                                                                                   \
		const size_t index_ = LIST_FIRST_NOT_BELOW(list, item, (order) < 0);                         \
		const __auto_type item = index_ < (list)->count ? &(list)->items[index_] : NULL;             \
		item && (order) == 0 ? item : NULL;                                                          \
	})
