package shop;

import jakarta.persistence.EntityManager;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Lazy;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * Saves orders through MyBatis-Plus, and payments through Hibernate. Both get their IDs from nivis.
 */
@SpringBootApplication
@RestController
public class Shop {
  private final Orders orders;
  private final EntityManager entities;

  Shop(@Lazy Orders orders, EntityManager entities) {
    this.orders = orders;
    this.entities = entities;
  }

  public static void main(String[] arguments) {
    SpringApplication.run(Shop.class, arguments);
  }

  @PostMapping("/orders")
  Order order(@RequestParam long cents) {
    Order order = new Order();
    order.cents = cents;
    orders.insert(order);
    return order;
  }

  @PostMapping("/payments")
  @Transactional
  Payment pay(@RequestParam long cents) {
    Payment payment = new Payment();
    payment.cents = cents;
    entities.persist(payment);
    return payment;
  }
}
