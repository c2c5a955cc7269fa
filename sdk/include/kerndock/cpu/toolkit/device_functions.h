// Stands in for the toolkit's header, on the CPU, where every file already has what it gives.
#pragma once
