//! Node ids: where they lie in an ID, and how to derive one without a store.

use std::net::IpAddr;

use super::Layout;
use crate::error::{Error, quoted};

impl Layout {
    /// The node id in an environment variable.
    ///
    /// ```
    /// let error = nivis::Layout::DEFAULT.node_from_env("UNSET_NODE_ID").unwrap_err();
    /// assert!(error.to_string().contains("UNSET_NODE_ID is not set"));
    /// ```
    ///
    /// # Errors
    /// If the variable is unset, or is not a number that fits the layout.
    pub fn node_from_env(&self, variable: &str) -> Result<u64, Error> {
        let source = format!("the environment variable {variable}");
        match std::env::var_os(variable) {
            Some(value) => self.node_from_text(value.to_string_lossy().trim(), &source),
            None => Err(Error::option(format!(
                "{source} is not set; set it to a node id from 0 to {}",
                self.max_node()
            ))),
        }
    }

    /// The ordinal of a pod of the StatefulSet named `stateful_set`, from the pod's host name.
    ///
    /// ```
    /// let layout = nivis::Layout::DEFAULT;
    /// assert_eq!(layout.node_from_hostname("orders-3.orders.svc", "orders")?, 3);
    /// assert!(layout.node_from_hostname("ip-10-0-1-23", "orders").is_err());
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name's first label is not that name, a hyphen, and a number that fits the layout.
    pub fn node_from_hostname(&self, hostname: &str, stateful_set: &str) -> Result<u64, Error> {
        let label = hostname.trim().split('.').next().unwrap_or_default();
        let Some((_, ordinal)) = label.rsplit_once('-').filter(|(set, _)| *set == stateful_set)
        else {
            return Err(Error::option(format!(
                "the host name {} is not that of a pod of the StatefulSet {}; use a store here",
                quoted(hostname),
                quoted(stateful_set)
            )));
        };
        let source = format!("the ordinal of the host name {}", quoted(hostname));
        // No ordinal has a leading zero, and `web-01` must not share a node with `web-1`.
        if ordinal.len() > 1 && ordinal.starts_with('0') {
            return Err(Error::option(format!("{source} has a leading zero, unlike a pod's")));
        }
        self.node_from_text(ordinal, &source)
    }

    /// The position of `address` in `subnet`, which every host of the fleet must share.
    ///
    /// ```
    /// let address = "10.0.5.7".parse()?;
    /// assert_eq!(nivis::Layout::DEFAULT.node_from_address(address, "10.0.4.0/22")?, 263);
    /// assert!(nivis::Layout::DEFAULT.node_from_address(address, "10.0.0.0/16").is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the address is outside the subnet, or the subnet has more addresses than the layout
    /// has nodes.
    pub fn node_from_address(&self, address: IpAddr, subnet: &str) -> Result<u64, Error> {
        let bits = |address| match address {
            IpAddr::V4(address) => (u128::from(address.to_bits()), 32_u32),
            IpAddr::V6(address) => (address.to_bits(), 128),
        };
        let parsed = subnet.split_once('/').and_then(|(network, prefix)| {
            let (network, width) = bits(network.parse().ok()?);
            Some((network, width, width.checked_sub(prefix.parse().ok()?)?))
        });
        let Some((network, width, host_bits)) = parsed else {
            let subnet = quoted(subnet);
            return Err(Error::option(format!("{subnet} is not a subnet such as 10.0.4.0/22")));
        };
        let node_bits = self.max_node().count_ones();
        if host_bits > node_bits {
            return Err(Error::option(format!(
                "the subnet {subnet} has 2^{host_bits} addresses and the layout only {} nodes; \
                 use a /{} or smaller, or a store",
                self.max_node() + 1,
                width - node_bits
            )));
        }
        let (host, host_width) = bits(if width == 32 { address.to_canonical() } else { address });
        if host_width != width || host >> host_bits != network >> host_bits {
            return Err(Error::option(format!("{address} is outside the subnet {subnet}")));
        }
        Ok(host as u64 & ((1 << host_bits) - 1))
    }

    fn node_from_text(&self, text: &str, source: &str) -> Result<u64, Error> {
        let max = self.max_node();
        let node = text.parse().ok().filter(|&node| node <= max && !text.starts_with('+'));
        node.ok_or_else(|| {
            Error::option(format!("{source} is {}, not a node id from 0 to {max}", quoted(text)))
        })
    }

    pub(crate) fn max_node(&self) -> u64 {
        self.datacenter.max() << self.worker.bits | self.worker.max()
    }

    pub(crate) fn checked_node(&self, node: u64) -> Result<u64, Error> {
        checked("node", node, self.max_node())
    }

    /// The part of a node id that a datacenter stands for.
    pub(crate) fn checked_datacenter(&self, datacenter: u64) -> Result<u64, Error> {
        Ok(self.checked_part("datacenter", datacenter)? << self.worker.bits)
    }

    /// The part of a node id that a worker stands for.
    pub(crate) fn checked_worker(&self, worker: u64) -> Result<u64, Error> {
        self.checked_part("worker", worker)
    }

    fn checked_part(&self, name: &str, value: u64) -> Result<u64, Error> {
        let field = self.fields().find(|field| field.name == name).ok_or_else(|| {
            Error::option(format!("the layout {self} has no {name} field; give a node instead"))
        })?;
        checked(name, value, field.span.max())
    }

    /// A valid node id's bits, at their place in an ID.
    pub(crate) fn place_node(&self, node: u64) -> u64 {
        let (datacenter, worker) = (node >> self.worker.bits, node & self.worker.max());
        datacenter << self.datacenter.shift | worker << self.worker.shift
    }

    #[inline]
    pub(crate) fn node_of(&self, id: u64) -> u64 {
        self.datacenter.read(id) << self.worker.bits | self.worker.read(id)
    }

    /// How many consecutive nodes the sequence can carry into.
    pub(crate) fn max_node_count(&self) -> u64 {
        let lowest = self.geometry().worker;
        if lowest.shift == self.seq.top() { lowest.max() + 1 } else { 1 }
    }
}

pub(super) fn checked(name: &str, value: u64, max: u64) -> Result<u64, Error> {
    if value > max {
        let message = format!("{name} {value} does not fit the layout, which allows 0 to {max}");
        return Err(Error::option(message));
    }
    Ok(value)
}
