// SPDX-License-Identifier: GPL-2.0-or-later
// Visits objects in Rust's containers. `judge` describes the arguments and the log.
#![allow(dead_code)]
use std::collections::HashMap;
use std::mem::size_of;
use std::rc::Rc;

struct Particle { x: f64, name: [u8; 112], mass: f64 }
struct Session { hits: u64, token: [u8; 200], bytes: u64 }
struct Job { id: u64, text: [u8; 88], cost: u64 }
struct Widget { id: u64, text: [u8; 120], weight: u64 }
struct Slot { key: u64, text: [u8; 40], value: u64 }
struct Node { left: Option<Box<Node>>, right: Option<Box<Node>>, text: [u8; 64], key: u32 }
struct Graph { edges: Vec<Vec<u32>>, ranks: Vec<f32> }

extern "C" {
    fn raise(signal: i32) -> i32;
    fn _exit(status: i32) -> !;
}

fn address<T>(object: &T) -> usize {
    object as *const T as usize
}

fn log_objects<T>(kind: &str, objects: &[T]) {
    println!("objects {} {} {} {}", kind, address(&objects[0]), size_of::<T>(), objects.len());
}

fn log_object<T>(kind: &str, object: &T) {
    log_objects(kind, std::slice::from_ref(object));
}

macro_rules! log_struct {
    ($kind:ident, $object:expr, $($member:ident),*) => {$(
        println!("part {0} {1} struct containers::{0}.{2}", stringify!($kind),
                 address(&$object.$member) - address::<$kind>(&$object), stringify!($member));
    )*};
}

#[cfg_attr(not(inline), inline(never))]
fn gather(particles: &Vec<Particle>, indexes: &[u32]) -> u64 {
    indexes.iter().map(|&i| particles[i as usize].x * particles[i as usize].mass).sum::<f64>() as u64
}

#[cfg_attr(not(inline), inline(never))]
fn push(particles: &mut [Particle]) {
    for particle in particles.iter_mut() {
        particle.x += particle.mass;
    }
}

#[cfg_attr(not(inline), inline(never))]
fn find_sessions(sessions: &HashMap<u32, Session>, indexes: &[u32]) -> u64 {
    let mut sum = 0;

    for i in indexes {
        sum += sessions[i].bytes;
    }
    sum
}

#[cfg_attr(not(inline), inline(never))]
fn walk_sessions(sessions: &HashMap<u32, Session>) -> u64 {
    sessions.values().map(|session| session.hits).sum()
}

#[cfg_attr(not(inline), inline(never))]
fn add_costs(jobs: &Vec<Box<Job>>) -> u64 {
    let mut sum = 0;

    for i in 0..jobs.len() {
        sum += jobs[i].cost;
    }
    sum
}

#[cfg_attr(not(inline), inline(never))]
fn add_weights(widgets: &[Rc<Widget>]) -> u64 {
    widgets.iter().fold(0, |sum, widget| sum + widget.weight)
}

#[cfg_attr(not(inline), inline(never))]
fn probe(slots: &[Option<Slot>], indexes: &[u32]) -> u64 {
    indexes.iter().filter_map(|&i| slots[i as usize].as_ref()).map(|slot| slot.value).sum()
}

#[cfg_attr(not(inline), inline(never))]
fn descend(root: &Option<Box<Node>>, indexes: &[u32]) -> u64 {
    let mut depth = 0;

    for &key in indexes.iter().step_by(4) {
        let mut at = root;

        while let Some(node) = at {
            at = if key < node.key { &node.left } else { &node.right };
            depth += 1;
        }
    }
    depth
}

impl Graph {
    #[cfg_attr(not(inline), inline(never))]
    fn spread(&self, indexes: &[u32]) -> u64 {
        let mut sum = 0.0;

        for &i in indexes {
            for &neighbour in &self.edges[i as usize] {
                sum += self.ranks[neighbour as usize];
            }
        }
        sum as u64
    }
}

fn insert(mut link: &mut Option<Box<Node>>, key: u32) {
    while let Some(node) = link {
        link = if key < node.key { &mut node.left } else { &mut node.right };
    }
    let node = Box::new(Node { left: None, right: None, text: [0; 64], key });
    log_object("Node", &*node);
    *link = Some(node);
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let count: u32 = arguments[1].parse().unwrap();
    let rounds: u32 = arguments[2].parse().unwrap();
    let mut indexes: Vec<u32> = (0..count).collect();
    indexes.sort_unstable_by_key(|i| i.wrapping_mul(*i).wrapping_mul(2654435761));
    let mut particles: Vec<Particle> =
        (0..count).map(|_| Particle { x: 1.0, name: [0; 112], mass: 1.0 }).collect();
    let jobs: Vec<Box<Job>> =
        (0..count).map(|_| Box::new(Job { id: 0, text: [0; 88], cost: 1 })).collect();
    let widgets: Vec<Rc<Widget>> =
        (0..count).map(|_| Rc::new(Widget { id: 0, text: [0; 120], weight: 1 })).collect();
    let slots: Vec<Option<Slot>> =
        (0..count).map(|_| Some(Slot { key: 0, text: [0; 40], value: 1 })).collect();
    let graph = Graph {
        edges: indexes.iter().map(|&i| vec![i; 3]).collect(),
        ranks: vec![1.0; count as usize],
    };
    let mut sessions = HashMap::with_capacity(count as usize);
    let mut root = None;
    let mut sum = 0;

    for &i in &indexes {
        sessions.insert(i, Session { hits: 1, token: [0; 200], bytes: 1 });
        insert(&mut root, i);
        log_object("Job", &*jobs[i as usize]);
        log_object("Widget", &*widgets[i as usize]);
        log_object("Slot", slots[i as usize].as_ref().unwrap());
        log_objects("u32", &graph.edges[i as usize]);
    }
    for (key, session) in &sessions {
        log_object("key", key);
        log_object("Session", session);
    }
    log_objects("u32", &indexes);
    log_objects("Particle", &particles);
    log_objects("box", &jobs);
    log_objects("rc", &widgets);
    log_objects("row", &graph.edges);
    log_objects("f32", &graph.ranks);
    log_struct!(Particle, particles[0], x, name, mass);
    log_struct!(Session, sessions[&0], hits, token, bytes);
    log_struct!(Job, jobs[0], id, text, cost);
    log_struct!(Widget, widgets[0], id, text, weight);
    log_struct!(Slot, slots[0].as_ref().unwrap(), key, text, value);
    log_struct!(Node, root.as_ref().unwrap(), left, right, text, key);
    println!("part u32 0 u32\npart f32 0 f32\npart row 0 Vec<u32>\npart box 0 Box<Job>");
    println!("part rc 0 Rc<Widget>\npart key 0 key of HashMap<u32, Session>");
    if arguments.len() > 3 {
        unsafe { raise(19) };
    }
    for _ in 0..rounds {
        push(&mut particles);
        sum += find_sessions(&sessions, &indexes) + add_costs(&jobs) + add_weights(&widgets);
        sum += gather(&particles, &indexes) + probe(&slots, &indexes) + descend(&root, &indexes);
        sum += walk_sessions(&sessions) + graph.spread(&indexes);
    }
    unsafe { _exit((sum == 1) as i32) }
}
