// SPDX-License-Identifier: MIT
#include "memfile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"

enum rawpmu_status rawpmu_memfile_create(struct rawpmu_memfile *file,
					 const void *contents, size_t size,
					 struct rawpmu_error *error)
{
	int low = memfd_create("rawpmu", MFD_CLOEXEC);
	/* Keep the descriptor clear of a child's stdin, stdout and stderr. */
	int fd = low < 0 ? low : fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (low >= 0)
		close(low);
	if (fd < 0)
		return rawpmu_fail(error, "cannot make a file in memory: %m");
	file->fd = fd;
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", fd);
	if (size && pwrite(fd, contents, size, 0) != (ssize_t)size) {
		rawpmu_memfile_close(file);
		return rawpmu_no_memory(error);
	}
	return RAWPMU_OK;
}

void rawpmu_memfile_close(struct rawpmu_memfile *file)
{
	if (file->fd)
		close(file->fd);
	*file = (struct rawpmu_memfile){};
}

void rawpmu_memfile_keep_on_exec(const struct rawpmu_memfile *file)
{
	if (file && file->fd)
		fcntl(file->fd, F_SETFD, 0);
}

char *rawpmu_memfile_read(const struct rawpmu_memfile *file, size_t *length)
{
	off_t size = lseek(file->fd, 0, SEEK_END);
	char *text = size < 0 ? NULL : calloc(size + 1, 1);

	if (!text || pread(file->fd, text, size, 0) != size) {
		free(text);
		return NULL;
	}
	if (length)
		*length = size;
	return text;
}
