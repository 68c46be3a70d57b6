id: Pusher-v1
