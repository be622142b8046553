// The least that any BPF program on a uprobe can cost.
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

SEC("uprobe")
int nothing(void)
{
    return 0;
}
