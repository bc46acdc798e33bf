#pragma once

namespace xpk::process {

/// Makes SIGINT, SIGTERM and SIGHUP set a flag. One that xpk was told to ignore stays ignored.
void catch_interrupts();

bool interrupt_arrived();
/// Clears the flag, and gives the signal that had set it, or 0.
int clear_interrupt();

/// Readable once an interrupt has arrived, so that poll() cannot miss one. -1 if none is caught.
int interrupt_descriptor();

}  // namespace xpk::process
