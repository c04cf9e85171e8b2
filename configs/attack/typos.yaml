name: typos
