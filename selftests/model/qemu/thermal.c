// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A socket's temperature, where k10temp looks for it. The PCI device zen-node is the root complex
 * as function 0, with the window on the management network, and the data fabric as function 3.
 */
#include "zen.h"
#include "hw/pci/pci.h"
#include "qemu/timer.h"

#define FIRST_NODE_SLOT 0x18
#define SMN_INDEX 0x60
#define SMN_DATA 0x64
#define SMN_TEMPERATURE 0x59800

#define AMBIENT_DEGREES 25
#define DEGREES_PER_WATT 0.75
#define LAG_SECONDS 0.2

struct zen_node {
	PCIDevice device;
	uint64_t ns, microjoules; /* at the last reading */
	double degrees;
};

static uint64_t socket_microjoules(unsigned int socket)
{
	uint64_t sum = 0;
	CPUState *state;

	zen_power_update();
	CPU_FOREACH(state)
	{
		const struct zen_cpu *cpu = X86_CPU(state)->zen;

		if (cpu->socket == socket)
			sum += qatomic_read(&zen_tallied(cpu, ZEN_BOTH, package_microjoules));
	}
	return sum;
}

/* It follows the mean power since the last reading, with a lag. */
static double read_degrees(struct zen_node *node)
{
	uint64_t used = socket_microjoules(PCI_SLOT(node->device.devfn) - FIRST_NODE_SLOT);
	uint64_t ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	double seconds = (ns - node->ns) / 1e9, joules = (used - node->microjoules) / 1e6;

	node->degrees = (node->degrees * LAG_SECONDS + AMBIENT_DEGREES * seconds +
			 DEGREES_PER_WATT * joules) /
			(LAG_SECONDS + seconds);
	node->ns = ns;
	node->microjoules = used;
	return node->degrees;
}

static uint32_t read_node_config(PCIDevice *device, uint32_t address, int length)
{
	if (address != SMN_DATA || PCI_FUNC(device->devfn))
		return pci_default_read_config(device, address, length);
	if (pci_get_long(device->config + SMN_INDEX) != SMN_TEMPERATURE)
		return 0;
	return (uint32_t)(read_degrees(container_of(device, struct zen_node, device)) * 8) << 21;
}

static void realize_node(PCIDevice *device, Error **error)
{
	/* Of each generation's server. Zen 6's are not known, and it takes Zen 5's. */
	static const uint16_t roots[] = { 0x1450, 0x1480, 0x1480, 0x14a4, 0x153a, 0x153a };
	static const uint16_t fabrics[] = { 0x1463, 0x1493, 0x1653, 0x14b0, 0x12c3, 0x12c3 };

	pci_config_set_device_id(device->config,
				 (PCI_FUNC(device->devfn) ? fabrics : roots)[zen_generation() - 1]);
}

static void init_node_class(ObjectClass *class, void *unused)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = realize_node;
	pci->config_read = read_node_config;
	pci->vendor_id = PCI_VENDOR_ID_AMD;
	pci->class_id = PCI_CLASS_BRIDGE_HOST;
}

static const TypeInfo node_types[] = { {
	.name = "zen-node",
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(struct zen_node),
	.class_init = init_node_class,
	.interfaces = (InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(node_types)
