#pragma once

/* Tells systemd, if it started this process, that the units ordered after it may start. */
void notify_ready(void);
