ringway.conf(5)

# NAME

ringway.conf - the claims, grants and boards that Ringway restores at boot

# DESCRIPTION

Claims, grants and boards last until the module is unloaded. At boot,
ringway.service loads the module and runs *ringway restore* on /etc/ringway.conf.

Each line is one of these commands of *ringway*(1), with the same options. The word
ringway in front is optional.

*nvme claim* *--serial* _SERIAL_ [_PCI_] [*--write*] [*--any-contents*]

*nvme grant* *--serial* _SERIAL_ [_PCI_] *--user* _USER_|*--group* _GROUP_ [_OPTION_...]

*fpga add* _HOST_[:_PORT_] [_OPTION_...]

Blanks separate words, single or double quotes join them, and a word that starts
with # begins a comment. Nothing is expanded. The file has at most 16 MiB.

If any line is badly written, nothing is done and the status is 2. Otherwise the
claims are made, then the grants, and then the boards. A line that fails there, as
for a missing drive, user or host, is reported with its number. The other lines
are still done, and the status is 1.

What exists already is left running, and a line fails if its settings differ from
it. Nothing is removed: deleting a line takes effect at the next boot, or with
*release*, *revoke* or *remove*.

# DRIVES

PCI addresses move, so a drive is named by its serial number, which *ringway nvme
list* shows. Letter case and padding do not matter. A line is refused if no drive
has that number, if two have it, or if _PCI_ is given and the drive is elsewhere.

Linux leaves the second of two identical drives without a driver. So before a
claim, each controller of the same product that has no driver is claimed read-only
for a moment, to read its number. One that another driver has, such as vfio-pci,
is neither touched nor compared.

A drive that is mounted, is swap, or belongs to device-mapper or md is never
claimed. A program or a loop device that merely has the disk open is not seen.

At boot, a mount, a volume group or an array may still be on its way. So a claim is
also refused if a namespace has a partition table or a signature that *blkid*(8)
knows, or if the kernel has no disk for it. *--any-contents* lifts this rule, for a
drive whose contents the kernel does not need.

The kernel has the drive at each boot until the service runs, and acts on the
signatures that it finds. So do not let an untrusted user write a namespace's
first or last 8 MiB, or any blocks inside a partition.

# EXAMPLE

```
nvme claim --serial S4EWNX0R123456 --write
nvme grant --serial S4EWNX0R123456 --group ringway
nvme grant --serial S4EWNX0R123456 --user alice --blocks 16384:2097152 --write
fpga add 192.0.2.7 --rate 1G
```

A service that needs any of these should have After=ringway.service,
SupplementaryGroups=ringway and LimitMEMLOCK= in its unit.

# SEE ALSO

*ringway*(1)
