steps: 131072  # control steps for each body in each generation
inherit: parent  # whose policy a robot starts from; or none; or shared, one for all
envs: 32  # for each body
decisions: 32  # of each environment, between two updates
epochs: 4
minibatch: 256  # decisions
rate: 1.0e-3  # Adam's, which falls linearly ...
final_rate: 5.0e-5
decay_steps: null  # ... over so many steps of a policy's life; by default over its budget
adam_epsilon: 1.0e-5
max_gradient_norm: 0.5
clip: 0.2
clip_value: false  # whether the value's change is clipped too
value_weight: 1.0  # of half its squared error
entropy_weight: 0.0
discount: 0.99  # for each decision
gae_lambda: 0.95
bootstrap: true  # whether the time limit only breaks an episode off; if not, it is a true end
daring: 0.7  # the share of a fall's charge that is waived. It goes to 0 in the decay's second half
patience: 0  # if not 0, so many steps without a gain of 0.1 are a fall, in the decay's first 3/4
normalise_rewards: true  # by the running spread of the discounted return
initial_log_std: 0.0  # of the noise on actions, which is learned ...
final_log_std: -1.2  # ... under a ceiling that falls to this in the decay's second half; or null
output_gain: 0.01  # of the first weights of the actor's last layer
jitter: 0.001  # of the spawn, in world units
precision: fast  # of the physics in training. Networks train in float32
log_every: 16  # updates, for each row of learning.csv
keep_best: false  # whether to play the standard episode at each row, and keep the best policy
